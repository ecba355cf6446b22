"""The player's outfit, on the same bench as a weapon."""

from attachment_runtime import Build, Outfit

from .bench import Bench, Goal


class WardrobeBench(Bench[Outfit]):
    name = "wardrobe"
    goals = (
        Goal("Protection", "The most armour, whatever it weighs", {"armor": 1, "weight": -0.001}),
        Goal("Patrol", "The most armour within 5 kg", {"armor": 1, "weight": -0.001}, ["weight <= 5"]),
        Goal("Light", "The most armour within 2.5 kg", {"armor": 1, "weight": -0.001}, ["weight <= 2.5"]),
    )

    @property
    def build(self) -> Outfit:
        return self.player.character.outfit_build

    def as_outfit(self, build: Build) -> Outfit | None:
        """None for a weapon. Release 0.1.0 saved an outfit as a weapon called "Outfit"."""
        if isinstance(build, Outfit):
            return build
        return Outfit(self.build.body, build.parts) if build.root == "Outfit" else None

    def _request(self, build: Outfit) -> None:
        self.player.set_outfit(build)
