import pytest

from watcher.origins import wire_path


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("https://example.com/café?a=%c3#top", "/caf%C3%A9?a=%C3"),
        ("/\udce9", "/%E9"),  # a raw byte, as from a command line
        *((f"/{chr(code)}", "/%EF%BF%BD") for code in (0xD800, 0xDC7F, 0xDD00, 0xDFFF)),
    ],
    ids=ascii,
)
def test_any_text_gives_a_path_that_can_be_sent(text, path):
    assert wire_path(text) == path
