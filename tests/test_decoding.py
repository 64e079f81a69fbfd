import codecs
import random

import pytest

from watcher.decoding import decode

TEXT = "site,tags\nbücher.example,“café” €\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF8 * 2, "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "cp1252"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(mark, encoding, line_end):
    assert decode(mark + TEXT.replace("\n", line_end).encode(encoding)) == TEXT


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"", ""),
        ("é\n".encode() + "é\n".encode("cp1252"), "é\né\n"),
        ("a\n".encode("utf-8-sig") + "b\n".encode("utf-8-sig"), "a\nb\n"),
        (b"a\r\n\x1a", "a\n"),
        (b"a\0", "a"),
        (b"one stray \0 is not UTF-16", "one stray \0 is not UTF-16"),
        ("例え.jp,日本語\n".encode("utf-16-le"), "例え.jp,日本語\n"),
    ],
)
def test_odd_files(data, text):
    assert decode(data) == text


def test_any_bytes_give_text_that_can_be_written_again():
    generator = random.Random(1)
    for _ in range(2000):
        mark = generator.choice([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE])
        assert b"\r" not in decode(mark + generator.randbytes(generator.randrange(40))).encode()
