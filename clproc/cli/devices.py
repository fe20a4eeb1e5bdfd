"""`clproc devices`."""

from typing import Any

import click

from clproc.cli.printing import json_option, print_json, print_table
from clproc.messages import Messages

_COLUMNS = ("index", "type", "name", "driver", "units", "memory", "status")


@click.command()
@json_option
def devices(as_json: bool) -> None:
    """List the OpenCL devices, and whether each can run a kernel."""
    from clproc.device.choice import choose_device
    from clproc.device.listing import list_devices
    from clproc.device.probe import find_fault

    found = list(list_devices())
    default = next((listed for listed in found if not find_fault(listed)), None)
    rows = [
        {
            "index": index,
            "type": listed.kind,
            "name": listed.name,
            "driver": listed.driver,
            "compute_units": listed.device.max_compute_units,
            "memory_bytes": listed.device.global_mem_size,
            "works": not find_fault(listed),
            "fault": find_fault(listed),
            "default": listed == default,
        }
        for index, listed in enumerate(found)
    ]
    if as_json:
        print_json({"schema": 1, "devices": rows})
    elif rows:
        print_table([_COLUMNS, *map(_cells, rows)])
    # With no working device, this ends as a run would: with the remedy, and its exit status.
    choose_device("auto", Messages())


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    working = "works (default)" if row["default"] else "works"
    return (
        *(str(row[key]) for key in ("index", "type", "name", "driver", "compute_units")),
        f"{row['memory_bytes'] / 2**30:.1f} GiB",
        working if row["works"] else f"broken: {row['fault']}",
    )
