from argparse import ArgumentParser, Namespace
from dataclasses import replace

from gspped.model.errors import GsppedError
from gspped.model.trained import Model
from gspped.model.training import store

from ..console import Console
from ..pictures.folders import class_name
from . import model_argument


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("old", metavar="class", help="its name now")
    parser.add_argument("new", metavar="name", help="its new name")


def run(args: Namespace, console: Console) -> None:
    if not args.new.strip():
        raise GsppedError("the class needs a name")
    old, new = class_name(args.old), class_name(args.new)

    def renamed(model: Model) -> Model:
        names, areas = model.examples.names, model.options.areas
        if old not in names:
            raise GsppedError(f"{args.model} has no class {old}, but has {', '.join(names)}")
        examples = replace(model.examples, names=tuple(new if n == old else n for n in names))
        areas = tuple(each._replace(name=new) if each.name == old else each for each in areas)
        return replace(model, examples=examples, options=replace(model.options, areas=areas))

    store.update(args.model, renamed)
