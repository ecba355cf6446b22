"""A fragment type of the game's own, used from TOML. Space stops and starts the beacon."""

from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import NodePath

from attachment_runtime import AttachmentEvent, AttachmentSubsystem, Catalog, Fragment, Mount


class Spin(Fragment, type="spin"):
    """Turns its children round and round."""

    seconds: float = 2.0

    def apply(self, mount: Mount) -> None:
        turntable = mount.attach(NodePath("turntable"))
        mount.state = turning = turntable.hprInterval(self.seconds, (360, 0, 0))
        turning.loop()
        mount.on_remove(turning.pause)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if event.matches("Event.Toggle.Motor"):
            mount.state.pause() if mount.state.isPlaying() else mount.state.resume()


base = ShowBase()
attachments = AttachmentSubsystem(base, Catalog.load(Path(__file__).parent / "custom_fragment_pack"))
attachments.add_component(base.render, tag="Slot.Roof", definition="Beacon", pos=(0, 5, -0.3))
base.accept("space", attachments.broadcast, [AttachmentEvent("Event.Toggle.Motor", target="Slot.Roof")])
base.run()
