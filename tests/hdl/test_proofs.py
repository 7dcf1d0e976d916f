"""The stream parts lose, double and reorder nothing, and the proofs notice when they do."""

import inspect
import sys

import pytest
from amaranth import Assert, Signal
from amaranth.hdl import Assume

from gspped.hdl import admission
from gspped.hdl.parts import memories, ring, streams
from gspped.hdl.parts.streams import connect, fire
from gspped.sim.proofs import Proof


def register_slice():
    proof = Proof()
    (output,) = proof.outputs
    connect(proof.m, streams.registered(proof.m, proof.i), output)
    proof.delivers(output, room=2, patience=1)
    proof.keeps_offering(output)
    return proof


def queue():
    proof = Proof()
    (output,) = proof.outputs
    connect(proof.m, streams.queue(proof.m, proof.i, 4), output)
    proof.delivers(output, room=4, patience=2)
    proof.keeps_offering(output)
    return proof


def fork():
    proof = Proof(outputs=3)
    connect(proof.m, proof.i, *proof.outputs)
    for output in proof.outputs:
        proof.delivers(output, room=0, patience=0)
    return proof


def ring_buffer():
    proof, depth = Proof(), 4
    (output,) = proof.outputs
    connect(proof.m, memories.backlog(proof.m, proof.i, depth), output)
    inside = proof.delivers(output, room=depth, patience=5)
    proof.keeps_offering(output)
    # The ring cannot stop its writer, who has to leave one place free.
    proof.m.d.sync += Assume(inside + proof.i.valid < depth)
    return proof


def drain_gate():
    proof, length, most = Proof(), 4, 2
    m, (core,), (hold, answered) = proof.m, proof.outputs, proof.free
    drained = admission.admit(m, length, proof.i, core, answered, hold, most)

    word, unanswered, idle = Signal(range(length)), Signal(range(most + 1)), Signal(3)
    m.d.sync += [
        word.eq(word + fire(core)),
        unanswered.eq(unanswered + (fire(core) & (word == length - 1)) - answered),
        Assume(~answered | (unanswered != 0)),
        Assume(~fire(core) | (unanswered < most)),
    ]
    proof.delivers(core, room=0, patience=1, open_=~hold | (word != 0))
    empty = (word == 0) & (unanswered == 0) & ~fire(core)
    m.d.sync += [
        Assert(empty | ~drained, "the core is said to be empty, and is not"),
        idle.eq((idle << 1 | 1) & (hold & empty).replicate(len(idle))),
        Assert(drained | ~idle.all(), "the core is empty, and is not said to be"),
    ]
    return proof


@pytest.mark.parametrize("part", [register_slice, queue, fork, ring_buffer, drain_gate])
def test_part_is_proved(part, tmp_path):
    assert part().holds(tmp_path)


FAULTS = {
    "slice loses": (register_slice, streams.registered, "room.eq(0)", "room.eq(1)"),
    "slice mixes up": (register_slice, streams.registered, "held.eq(spare)", "held.eq(held)"),
    "queue doubles": (queue, streams.queue, "return", "m.d.comb += buffer.r_en.eq(0); return"),
    "fork loses": (fork, streams.handshake, "consumers).all())", "consumers).any())"),
    "fork doubles": (fork, streams.handshake, " & others.all()", ""),
    "ring overruns": (ring_buffer, ring.read_until, "read.en.eq(words.ready)", "read.en.eq(1)"),
    "ring reorders": (ring_buffer, ring.read_until, "following + 1", "following - 1"),
    "gate stops in a mask": (drain_gate, admission.admit, "admitting | ~word.first", "admitting"),
    "gate is drained early": (drain_gate, admission.admit, "~admitting & ", ""),
    "gate is never drained": (drain_gate, admission.admit, "(shapes == 0)", "0"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault_fails_the_proof(fault, tmp_path, monkeypatch):
    part, function, right, wrong = FAULTS[fault]
    source, scope = inspect.getsource(function), dict(vars(sys.modules[function.__module__]))
    assert source.count(right) == 1
    exec(source.replace(right, wrong), scope)
    monkeypatch.setattr(function, "__code__", scope[function.__name__].__code__)
    assert not part().holds(tmp_path)
