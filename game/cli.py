"""The demo's command line. Panda3D is imported only once a window is wanted."""

import gc
import logging
from contextlib import closing
from pathlib import Path

import click
from platformdirs import user_data_path

IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp")


def _size(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal() and all(64 <= int(side) <= 8192 for side in (width, height))):
        raise click.BadParameter("write it like 1280x720, with each side from 64 to 8192.")
    return int(width), int(height)


def _name(_context: click.Context, _option: click.Parameter, text: str) -> str:
    if not (0 < len(text) <= 32 and text.isprintable()):
        raise click.BadParameter("use from 1 to 32 printable characters.")
    return text


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--server", is_flag=True, help="Run a dedicated server, with no window.")
@click.option("--host", is_flag=True, help="Play, and let others join.")
@click.option("--connect", metavar="HOST:PORT", help="Join a game.")
@click.option("--port", type=click.IntRange(0, 65535), default=7777, help="The port to listen on; 0 picks a free one.")
@click.option("--bind", default="127.0.0.1", help="The address to listen on; 0.0.0.0 admits other machines.")
@click.option(
    "--password", envvar="ATTACHMENT_DEMO_PASSWORD", show_envvar=True, help="The password to ask for or to give."
)
@click.option("--name", default="Player", callback=_name, help="What other players see over your head.")
@click.option("--bots", type=click.IntRange(0, 7), default=3, help="How many bots join a skirmish.")
@click.option("--crowd", type=click.IntRange(1, 2000), help="Start in the town, with this many people.")
@click.option(
    "--saves",
    type=click.Path(file_okay=False, path_type=Path),
    default=user_data_path("attachment-demo", appauthor=False),
    envvar="ATTACHMENT_DEMO_SAVES",
    show_envvar=True,
    help="The folder for your loadout and best times.",
)
@click.option(
    "--look",
    type=click.Choice(["auto", "full", "fast", "tiny"]),
    default="auto",
    help="full: simplepbr, for a GPU. fast: for software OpenGL. tiny: needs no OpenGL.",
)
@click.option("--size", metavar="WxH", default="960x540", callback=_size, help="The size of the window.")
@click.option("--offscreen", is_flag=True, help="Draw with no display.")
@click.option("--frames", type=click.IntRange(1), help="Quit after this many frames.")
@click.option(
    "--screenshot", type=click.Path(dir_okay=False, path_type=Path), help="Save the last frame as this image."
)
def main(
    server: bool,
    host: bool,
    connect: str | None,
    port: int,
    bind: str,
    password: str | None,
    name: str,
    bots: int,
    crowd: int | None,
    saves: Path,
    look: str,
    size: tuple[int, int],
    offscreen: bool,
    frames: int | None,
    screenshot: Path | None,
) -> None:
    """Drills and a skirmish that show attachment-runtime: change clothes and weapon parts, alone or with others."""
    if server + host + (connect is not None) > 1:
        raise click.UsageError("Choose one of --server, --host and --connect.")
    if server and (screenshot or crowd or frames):
        raise click.UsageError("--server draws nothing, so it takes no --screenshot, --frames or --crowd.")
    if screenshot and not screenshot.parent.is_dir():
        raise click.UsageError(f"There is no folder {screenshot.parent} to save the screenshot in.")
    if screenshot and screenshot.suffix.lower() not in IMAGE_TYPES:
        raise click.UsageError(f"The screenshot's name must end in one of {', '.join(IMAGE_TYPES)}.")

    from attachment_runtime import AttachmentError
    from attachment_runtime.net import NetError

    from .rules.saves import Saves
    from .rules.session import Session

    # The reason for a lost connection is this command's own last line.
    logging.getLogger("attachment_runtime").addFilter(lambda record: not record.getMessage().startswith("Disconnected"))
    try:
        with closing(Session(bots)) as session:
            if server or host:
                session.listen(bind, port, password, click.echo)
            if server:
                session.serve()
                return
            shooter = session.enter(name, connect, password)

            from .app import Game
            from .view.window import open_window

            base, look = open_window(look, size, offscreen, smooth=offscreen and screenshot is not None)
            with closing(Game(base, session, shooter, Saves(saves), look, crowd)) as game:
                gc.freeze()  # What is loaded by now lasts, and scanning it would cost a frame now and then.
                game.run(frames or (1 if offscreen and screenshot else None), screenshot)
    except (AttachmentError, NetError) as error:
        raise click.ClickException(str(error)) from None
