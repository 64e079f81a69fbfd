from tests.readers.test_encoding_option import ASSUMED, MISREAD, POLISH, RIGHT

SLOVAK = "ťava.sk".encode("cp1250")  # holds a byte that Windows-1252 lacks


def test_the_api(client):
    def post(data, **query):
        return client.post("/api/v1/import", params={"dry_run": "true", **query}, content=data)

    assumed, named = post(POLISH).json(), post(POLISH, encoding="windows-1250").json()
    assert (assumed["sites"]["added"], assumed["assumed_encoding"]) == ([MISREAD], "windows-1252")
    assert (named["sites"]["added"], named["assumed_encoding"]) == ([RIGHT], None)
    for refused, words in (
        (post(POLISH, encoding="klingon"), "known encoding"),
        (post(SLOVAK), "?encoding="),
    ):
        assert refused.status_code == 400 and words in refused.text


def test_the_form(client):
    def upload(data, **fields):
        return client.post("/import", files={"file": ("a.csv", data)}, data=fields).text

    assert 'name="encoding"' in client.get("/add").text
    assert ASSUMED in upload(POLISH)
    named = upload(POLISH, encoding="windows-1250")
    assert ASSUMED not in named and RIGHT.removeprefix("https://") in named
    assert "fill in its encoding" in upload(SLOVAK)
