"""`marcopolo verilog`"""

from pathlib import Path

import click

from marcopolo.files import write_text
from marcopolo_sim.cli import options
from marcopolo_sim.cli.output import finish


@click.command("verilog")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="The file to write.")
@click.option("--top", default="marcopolo_core", metavar="NAME", help="The module's name.")
@options.circuit_learner
@options.size
@options.as_json
def command(
    output: Path, top: str, learner: str, states: int | None, actions: int | None, modules: int | None, as_json: bool
) -> None:
    """Export the core as one Verilog-2005 file. Its header has an instantiation template."""
    config = options.circuit_config(learner, states, actions, modules)
    from marcopolo_sim.export import core_verilog

    write_text(output, core_verilog(config, top))
    sizes = {"learner": learner, "states": config.states, "actions": config.actions, "modules": config.modules}
    finish({"top": top, "verilog": output, **sizes}, as_json)
