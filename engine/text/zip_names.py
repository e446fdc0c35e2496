"""The names in a zip. Those not marked as UTF-8 may be UTF-8 all the same, or in Windows' DOS code page."""

import struct
import zipfile
import zlib

from engine.text.decoding import NotText, codec_of, decode

_MARKED_UTF8, _UNICODE_PATH = 0x800, 0x7075
_CODE_PAGES = "utf-8 cp437 cp850 cp852 cp857 cp866 cp737 cp775 cp862 cp874 cp932 cp949 gb18030 big5"


def names_in(infos: list[zipfile.ZipInfo], encoding: str | None = None) -> tuple[list[str], str | None]:
    """With the encoding that unmarked names were read in, or None if no name left any doubt."""
    names = [_stated_name(info) for info in infos]
    if not (unmarked := b"\n".join(name for name in names if isinstance(name, bytes))):
        return list(map(str, names)), None
    stated = codec_of(encoding) if encoding else ""
    try:
        codec = stated or decode(unmarked, among=_CODE_PAGES.split()).encoding
        return [name if isinstance(name, str) else name.decode(codec) for name in names], encoding or codec
    except (NotText, UnicodeError):
        problem = f"are not in {encoding}" if encoding else "are in an unknown encoding"
        raise NotText(f"The archive's names {problem}. Name their encoding, such as cp866 or shift_jis.") from None


def _stated_name(info: zipfile.ZipInfo) -> str | bytes:
    """Bytes if the zip does not say how to read it."""
    if info.flag_bits & _MARKED_UTF8:
        return info.filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        # The checksum tells whether a tool that knows nothing of this field has renamed the entry since.
        if kind == _UNICODE_PATH and field[5:] and field[:5] == struct.pack("<BL", 1, zlib.crc32(raw)):
            return field[5:].decode()
    return info.filename if raw.isascii() else raw
