"""The `attachment-runtime` command. Each subcommand imports its work only when run, so that help is instant."""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

# Whether it exists is for the command to say: with the nearest names, in JSON if asked, and with status 1.
_PATH = click.Path(readable=False)

_imports = click.option(
    "--import",
    "imports",
    multiple=True,
    metavar="MODULE",
    help="Run a module (game.fragments) or a .py file that defines your own fragment types.",
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a script.")
_rig = click.option("--rig", type=_PATH, metavar="MODEL", help="A character model that wears the attachments.")
_socket = click.option("--socket", metavar="NAME", help="Where on the rig things go that name no socket themselves.")
_clips = click.option("--clip", "clips", multiple=True, type=_PATH, help="A file with a further animation for the rig.")
_animation = click.option("--animation", metavar="NAME", help="An animation of the rig, or of an attachment.")


def _packs(required: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    about = "A pack folder. Repeat it for more; later packs override earlier ones."
    return click.option(
        "--pack", "-p", "packs", multiple=True, required=required, type=_PATH, metavar="FOLDER", help=about
    )


def _run(command: str, options: dict[str, Any]) -> None:
    """Run the module of a command. A user's mistake is a message and exit status 1."""
    from ..core.problems import AttachmentError
    from .inputs import import_modules
    from .terminal import print_problems

    encoding = "utf-8" if sys.platform == "win32" else None  # where a pipe would get a code page of 256 characters
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        if "rig" in options and not options["rig"] and any(map(options.get, ("socket", "clips", "hide_rig"))):
            raise AttachmentError("--socket, --clip and --hide-rig are about a character, so give --rig MODEL too.")
        import_modules(options.pop("imports", ()))
        succeeded = import_module(f"{__package__}.commands.{command}").run(**options)
    except AttachmentError as error:
        print_problems(error.problems, err=True)
        succeeded = False
    sys.exit(0 if succeeded else 1)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="attachment-runtime")
def main() -> None:
    """Make, check and look at packs of attachments, garments and weapons.

    \b
    From a download to a wardrobe:
      attachment-runtime import Downloads/adventurers -o gear

    \b
    From an exported model to a dressed character:
      attachment-runtime inspect character.glb
      attachment-runtime new hat.glb --pack gear --socket head
      attachment-runtime check gear --rig character.glb
      attachment-runtime preview Hat --pack gear --rig character.glb
    """


@main.command()
@click.argument("packs", nargs=-1, required=True, metavar="PACK...")
@click.option("--rig", type=_PATH, metavar="MODEL", help="Also check that the attachments fit this character.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@_imports
@_json
def check(**options: Any) -> None:
    """List every problem in packs.

    Covers syntax, keys, rules, files, and the sockets, meshes and animations that definitions name in their models.
    Exits with 0 if there is no error, else 1.
    """
    _run("check", options)


@main.command()
@click.argument("build")
@_packs()
@_imports
@_json
def stats(**options: Any) -> None:
    """Validate a build and show its stats.

    BUILD is a .json file, a share code, or the name of a weapon or a body, for its default build.
    Exits with 0 if it is usable, else 1.
    """
    _run("stats", options)


@main.command()
@click.argument("subjects", nargs=-1, metavar="[NAME_OR_BUILD]...")
@_packs(required=False)
@click.option("--output", "-o", required=True, type=Path, help="The .png file to write; with --all, a folder.")
@click.option("--all", "everything", is_flag=True, help="An icon for every definition, and a contact sheet.")
@click.option("--size", metavar="N|WxH", help="In pixels.  [default: 512, or 256 with --all]")
@click.option("--view", nargs=2, type=float, metavar="AZIMUTH ELEVATION", help="0 0 is the front, 90 0 the right.")
@_rig
@_socket
@_clips
@_animation
@click.option("--frame", default=0, type=click.IntRange(0, 10**6), metavar="N", help="The animation's frame to draw.")
@click.option("--hide-rig", is_flag=True, help="Let the rig pose the attachments, but do not draw it.")
@_imports
@_json
def render(**options: Any) -> None:
    """Draw definitions or builds as PNG files.

    The picture is framed, anti-aliased and transparent, and needs no display. Give a definition's name, a build's .json
    file or share code, or a model file. With --rig, give several to dress the character in all of them.
    """
    _run("render", options)


@main.command()
@click.argument("model", type=_PATH)
@_json
def inspect(**options: Any) -> None:
    """List a model's sockets, joints and animations.

    Also its meshes with their bounds, its morph targets, and the roles of its joints.
    """
    _run("inspect", options)


@main.command("import")
@click.argument("folder", type=Path)
@click.option("--output", "-o", required=True, type=Path, metavar="PACK", help="The pack, made if need be.")
@_json
def import_folder(**options: Any) -> None:
    """Make a pack from a folder of downloaded models.

    Characters are split into bodies, garments and props. It reports what it guessed, and draws a contact sheet.
    Run it again to add what is new: your edits are kept. Exits with 1 if a model could not be read.
    """
    _run("import_folder", options)


@main.command()
@click.argument("target", metavar="FOLDER_OR_MODEL", type=Path)
@click.option("--pack", "-p", type=Path, help="The model's pack, made if need be.  [default: the one that it is in]")
@click.option("--name", help="The definition's name.  [default: from the model's]")
@click.option(
    "--kind", type=click.Choice(["attachment", "part", "weapon", "body"], False), help="[default: attachment]"
)
@click.option("--tag", "tags", multiple=True, help="What it is, such as Garment.Head or Part.Optic.")
@click.option("--socket", metavar="NAME", help="The joint or node of the owner that it sits on.")
@click.option(
    "--leader-pose/--no-leader-pose",
    default=None,
    help="Whether it follows the owner's pose.  [default: if it is skinned and has no animation]",
)
@_json
def new(**options: Any) -> None:
    """Make a starter pack, or a definition for a model.

    A model from outside the pack is copied in, with its textures. No existing file is ever replaced.
    """
    _run("new", options)


@main.command()
@click.option("--output", "-o", default="schemas", type=Path, show_default=True, help="The folder to write them to.")
@_imports
@click.option("--json", "as_json", is_flag=True, help="Print them as one JSON object instead.")
def schema(**options: Any) -> None:
    """Write JSON Schemas for editors.

    There is one for definitions, one for pack.toml and one for builds. With them an editor completes and checks keys.
    """
    _run("schema", options)


@main.command()
@click.argument("weapon")
@_packs()
@click.option("--maximize", multiple=True, metavar="STAT[=WEIGHT]", help="A stat to raise. Its weight defaults to 1.")
@click.option("--minimize", multiple=True, metavar="STAT[=WEIGHT]", help="A stat to lower.")
@click.option("--limit", "limits", multiple=True, metavar="RULE", help='A bound on a stat, such as "weight <= 4".')
@click.option("--pin", "pinned", multiple=True, metavar="[SLOT=]PART", help="A part that the build must have.")
@click.option("--ban", "banned", multiple=True, metavar="PART", help="A part that it must not have.")
@click.option("--time-limit", default=10.0, show_default=True, metavar="SECONDS", help="Then settle for the best yet.")
@click.option("--output", "-o", type=Path, help="Save the build to this .json file.")
@_imports
@_json
def optimize(**options: Any) -> None:
    """Find the best valid build of a weapon, or outfit of a body.

    \b
    Best means the highest sum of weighted stats:
      attachment-runtime optimize Carbine -p packs/base --maximize ergonomics
          --minimize recoil=0.5 --limit "weight <= 4" --pin top=Scope4x
    """
    _run("optimize", options)


@main.command()
@click.argument("subjects", nargs=-1, metavar="[NAME_OR_BUILD]...")
@_packs(required=False)
@_rig
@_socket
@_clips
@_animation
@click.option("--screenshot", type=Path, metavar="FILE.png", help="Save the view and exit. Needs no display.")
@_imports
def preview(**options: Any) -> None:
    """Open a live view of definitions or a build.

    It shows sockets, the skeleton, animations, fragments and stats, and follows the files as you save them. Nudge a
    fragment with the keys and save its offset back into its TOML file. Subjects are given as for `render`.
    """
    _run("preview", options)
