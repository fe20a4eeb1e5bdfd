"""What became of one job."""

from dataclasses import dataclass, field
from typing import Any, Literal

from clproc.pipeline.profile import Profile

SCHEMA = 1


@dataclass
class Report:
    status: Literal["ok", "skipped", "failed"]
    input: str
    output: str | None
    frames: int = 0
    seconds: float = 0.0
    device: str | None = None
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    profile: Profile | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "status": self.status,
            "input": self.input,
            "output": self.output,
            "frames": self.frames,
            "seconds": round(self.seconds, 4),
            "fps": round(self.frames / self.seconds, 2) if self.seconds else 0.0,
            "device": self.device,
            "warnings": self.warnings,
            **({"error": self.error} if self.error is not None else {}),
            **({"profile": self.profile.to_json()} if self.profile else {}),
        }
