"""The pyserial path, on pseudo-terminals that the tests make."""

import errno
import os
import subprocess
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
import serial

import gspped
from gspped.host.benchmarks.speed import COMMAND
from gspped.host.devices import serial_port
from gspped.model.errors import GsppedError


def test_simulated_board_on_a_terminal_until_it_is_unplugged(demo_model):
    # On a busy machine, simulating the checksum of a full bank outlasts the driver's patience.
    bank = replace(demo_model.bank, templates=demo_model.bank.templates[::12])
    model = replace(demo_model, bank=bank, origins=demo_model.origins[::12])
    masks = list(demo_model.examples.masks)
    wanted = gspped.Recogniser(model).classify(masks)
    with subprocess.Popen([*COMMAND, "simulate"], stdout=subprocess.PIPE, text=True) as server:
        try:
            port = server.stdout.readline().strip()
            with gspped.Recogniser(model, port) as first:
                assert first.classify(masks) == wanted
                with pytest.raises(GsppedError, match="another program is using it"):
                    gspped.Recogniser(model, port)
            with gspped.Recogniser(model, port) as second:
                assert second.classify(masks) == wanted
                server.kill()
                server.wait()
                with pytest.raises(GsppedError, match="unplugged"):
                    second.classify(masks)
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("chatter", "message"), [(b"", "does not answer"), (b">>> ", "not in gspped's protocol")]
)
def test_foreign_bitstream(demo_model, monkeypatch, chatter, message):
    monkeypatch.setattr(serial_port, "TIMEOUT", 0.02)
    monkeypatch.setattr("gspped.host.devices.link.NOISE_SECONDS", 0.02)
    own, client = os.openpty()
    done = threading.Event()

    def talk():
        while not done.wait(0.005):
            os.write(own, chatter)

    thread = threading.Thread(target=talk)
    thread.start()
    try:
        with pytest.raises(GsppedError, match=f"{message}.*gspped build"):
            gspped.Recogniser(demo_model, os.ttyname(client))
    finally:
        done.set()
        thread.join()
        os.close(own)
        os.close(client)


def test_missing_port_and_plain_file(demo_model, tmp_path):
    with pytest.raises(GsppedError, match="no such port"):
        gspped.Recogniser(demo_model, str(tmp_path / "ttyUSB0"))
    (tmp_path / "notes").write_text("keep")
    with pytest.raises(GsppedError, match="not a usable serial port"):
        gspped.Recogniser(demo_model, str(tmp_path / "notes"))
    assert (tmp_path / "notes").read_text() == "keep"


def test_no_permission(monkeypatch):
    def refuse(*args, **options):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "Serial", refuse)
    with pytest.raises(GsppedError, match=r"permission denied.*dialout"):
        serial_port.SerialPort("port")


def plug_in(monkeypatch, products):
    ports = [
        SimpleNamespace(device=device, vid=0x0403, pid=0x6015, product=product)
        for device, product in products.items()
    ]
    other = SimpleNamespace(device="modem", vid=None, pid=None, product=None)
    monkeypatch.setattr(serial_port.list_ports, "comports", lambda: [other, *ports])


def test_finding_the_board_by_its_name(monkeypatch):
    monkeypatch.setattr(serial, "Serial", None)
    plug_in(monkeypatch, {"port0": "FT231X USB UART", "port1": "ULX3S FPGA 85K v3.0.8"})
    assert serial_port.find_board() == "port1"
    for products, message in (
        ({}, "found no board: is it plugged in"),
        ({"port0": "Label printer"}, "found no board: is it plugged in"),
        ({"port0": "ULX3S FPGA 12K v3.0.3", "port1": "ULX3S FPGA 85K v3.1.7"}, "port0, port1"),
    ):
        plug_in(monkeypatch, products)
        with pytest.raises(GsppedError, match=message):
            serial_port.find_board()


@pytest.mark.parametrize("product", serial_port.NAMELESS)
def test_finding_the_board_by_asking(monkeypatch, product):
    own, client = os.openpty()
    silent = os.ttyname(client)
    with subprocess.Popen([*COMMAND, "simulate"], stdout=subprocess.PIPE, text=True) as server:
        try:
            board = server.stdout.readline().strip()
            plug_in(monkeypatch, {silent: product, board: product})
            assert serial_port.find_board() == board
            plug_in(monkeypatch, {silent: product})
            with pytest.raises(GsppedError, match=f"{silent} does not answer.*gspped build"):
                serial_port.find_board()
        finally:
            server.kill()
            os.close(own)
            os.close(client)


def test_low_latency_is_asked_for(monkeypatch):
    modes = []
    port = SimpleNamespace(set_low_latency_mode=modes.append)
    monkeypatch.setattr(serial, "Serial", lambda *args, **options: port)
    serial_port.SerialPort("port")
    assert modes == [True]
