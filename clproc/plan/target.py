"""What the planner knows of a device."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    lanes: int
    """1 for the GPU form of the kernels. The CPU form has 16, or more in a plan on codes."""
    group: tuple[int, int]
    local_bytes: int
    images: bool
    """Whether colour tables are 3D images."""
    native_clang: bool
    """Whether the compiler is Clang making native code, so that its builtins pay."""
    parameter_bytes: int = 1024
    """The most that a kernel's arguments may take."""
    value_bytes: int = 4
    """Of a lane, and of a sample in a tile or a temp buffer: less than 4 in a plan on codes."""

    @property
    def on_codes(self) -> bool:
        return self.value_bytes < 4

    def definitions(self) -> str:
        values = {"LANES": self.lanes, "GROUP_X": self.group[0], "GROUP_Y": self.group[1]}
        values |= {"CUBE_IS_IMAGE": 1} if self.images else {}
        values |= {"NATIVE_CLANG": 1} if self.native_clang else {}
        return "".join(f"#define {name} {value}\n" for name, value in values.items())
