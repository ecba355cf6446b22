"""Makes the python3.dll that modules built for Python's stable ABI link, and that Panda3D's wheels leave out."""

from pathlib import Path
from struct import pack, pack_into, unpack_from

from direct.dist.pefile import PEFile

_ADDRESS, _FILE_ALIGNMENT = 0x1000, 0x200  # of the one section
_CONTROL_FLOW_GUARD, _READ_ONLY_DATA = 0x4000, 0x40000040


def forwarding_dll(python: Path) -> bytes:
    """The bytes of a DLL that, like CPython's own python3.dll, only forwards each export to the DLL `python`."""
    table = _export_table(_exported_names(python), python.stem.encode())
    section = table + bytes(-len(table) % _FILE_ALIGNMENT)

    # The headers are those of `python`, which say the right processor and system, with their contents replaced.
    original = python.read_bytes()
    (signature,) = unpack_from("<I", original, 0x3C)
    optional = signature + 24
    end = optional + unpack_from("<H", original, signature + 20)[0]
    headers = bytearray(original[:end])
    headers += bytes(40 + -(end + 40) % _FILE_ALIGNMENT)
    image_size = _ADDRESS + len(table) + -len(table) % _ADDRESS
    traits = unpack_from("<H", original, optional + 70)[0] & ~_CONTROL_FLOW_GUARD
    pack_into("<H", headers, signature + 6, 1)  # the number of sections
    pack_into("<4I", headers, optional + 4, 0, len(section), 0, 0)  # sizes of code, data and zeros; no entry point
    pack_into("<2I", headers, optional + 32, _ADDRESS, _FILE_ALIGNMENT)
    pack_into("<3I", headers, optional + 56, image_size, len(headers), 0)  # no checksum
    pack_into("<H", headers, optional + 70, traits)
    pack_into("<2I120x", headers, end - 128, _ADDRESS, len(table))  # of the 16 directories, only the exports
    pack_into("<8s4I12xI", headers, end, b".rdata", len(table), _ADDRESS, len(section), len(headers), _READ_ONLY_DATA)
    return bytes(headers) + section


def _exported_names(dll: Path) -> list[bytes]:
    """The names that a DLL exports, sorted, because Windows finds them by binary search."""
    file = PEFile()
    with dll.open("rb") as stream:
        file.read(stream)
    memory = bytes(file.vmem)
    count, _, pointers = unpack_from("<3I", memory, file.exp_rva.addr + 24)
    return sorted(memory[start : memory.index(0, start)] for start in unpack_from(f"<{count}I", memory, pointers))


def _export_table(names: list[bytes], target: bytes) -> bytes:
    """The export table. An export whose address lies within the table is a text, "dll.name", which Windows follows."""
    count = len(names)
    addresses, pointers, ordinals, own_name = (_ADDRESS + 40 + size * count for size in (0, 4, 8, 10))
    texts, starts = bytearray(b"python3.dll\0"), []
    for name in names:
        starts.append(own_name + len(texts))
        texts += b"%s.%s\0" % (target, name)
    return (
        pack("<12x7I", own_name, 1, count, count, addresses, pointers, ordinals)
        + pack(f"<{2 * count}I{count}H", *starts, *(start + len(target) + 1 for start in starts), *range(count))
        + texts
    )
