"""A client's name is one tag or is refused, by every way in. It never gives two clients a tag in common."""

import pytest

from tests.watchlist.test_importing import load, watched  # noqa: F401
from tests.web.support import PRIVATE, path_of, text
from watcher.errors import InputError
from watcher.model.options import parse_tags
from watcher.settings.load import load as load_settings

# ruff: noqa: F811

pytestmark = pytest.mark.database

SEPARATORS = [(",", "a comma"), (";", "a semicolon"), ("|", "a vertical bar")]


@pytest.mark.parametrize(("mark", "named"), [*SEPARATORS, ("\n", "a line break")])
@pytest.mark.parametrize("rest", ["Inc.", "Paris"])
def test_a_cell_of_a_client_column_is_never_split(cli, load, mark, named, rest):
    rows = f'"Nord{mark} {rest}",nord.example\n"Sud{mark} {rest}",sud.example\n'
    for sheet, choice in ((f"Client,Website\n{rows}", "Client=tags"), (rows, "#1=tags")):
        said = load(sheet, "--column", choice, status=2).stderr
        assert said.count(f"has {named}") == 2 and watched(cli) == {}


def test_a_name_without_a_separator_is_one_tag_beside_a_list(cli, load):
    sheet = 'Client,Website,Tags\nNord Inc.,nord.example,"client-a, shop; eu|co"\n'
    load(sheet, "--column", "Client=tags", "--column", "Tags=tags")
    assert watched(cli, "tags") == {"nord.example": ["client-a", "co", "eu", "nord inc.", "shop"]}


@pytest.mark.parametrize(
    "rest",
    ["Inc.", "inc", "LLC", "Ltd. (UK)", "S.A.", "S.L", "S.p.A.", "Co.", "GmbH & Co. KG", "& Sons", "Jr."],
)
def test_the_ends_of_names_are_known(rest):
    with pytest.raises(InputError, match="has a comma"):
        parse_tags([f"shop, Nord, {rest}"])


@pytest.mark.parametrize(
    "tag", ["co", "sa", "inc-5000", "android", "shop.de", "a.example", "v1.2", "nord inc."]
)
def test_other_words_in_a_list_are_tags(tag):
    assert set(parse_tags([f"client-a, {tag}"])) == {"client-a", tag}


@pytest.mark.parametrize(("mark", "named"), SEPARATORS)
def test_a_name_is_refused_where_a_list_may_stand(serve, world, load, site, mark, named):
    client, name = serve(PRIVATE), f"Nord{mark} Inc."
    world.add(site)
    sheet, before = f'site,tags\n{site.origin},"{name}"\n', world.run("export").stdout
    answers = [
        load(sheet, status=2).stderr,
        load(site.origin, "--tag", name, status=2).stderr,
        world.run("add", site.origin, "--tag", name, status=2).stderr,
        text(client.post("/import", files={"file": ("a.csv", sheet)}), 400),
        text(client.post("/import", files={"file": ("a.csv", site.origin)}, data={"tags": name}), 400),
        text(client.post("/api/v1/import", content=sheet), 400),
        text(client.post("/api/v1/sites", json={"site": site.origin, "tags": [name]}), 400),
        text(client.post("/add", data={"site": site.origin, "tags": name}), 400),
        text(client.post(path_of(site, "settings"), data={"tags": name}), 400),
    ]
    assert all(f"has {named}, which would make 'inc.' a tag" in each for each in answers)
    assert world.run("export").stdout == before


def test_tags_that_look_like_a_name_together_survive_an_export(cli, load):
    cli("add", "a.example", "--no-fetch", "--tag", "acme", "--tag", "inc.", "--tag", "llc")
    load(cli("export").stdout, "--check")


@pytest.mark.parametrize(("mark", "named"), SEPARATORS)
def test_the_tag_of_a_user_or_a_channel_is_never_split(client, world, mark, named):
    name = f"Nord{mark} Paris"
    token = world.json("users", "add", "dana", "--role", "admin")["token"]
    client.headers["Authorization"] = f"Bearer {token}"
    world.run("users", "add", "nord", "--role", "viewer", "--tag", "nord")
    before, asked = world.json("users"), {"name": "new", "role": "viewer"}
    answers = [
        world.run("users", "add", "new", "--role", "viewer", "--tag", name, status=2).stderr,
        world.run("users", "edit", "nord", "--tag", name, status=2).stderr,
        text(client.post("/users", data=asked | {"tags": name}), 400),
        text(client.post("/users/nord/settings", data={"role": "viewer", "tags": name}), 400),
        text(client.post("/api/v1/users", json=asked | {"tags": [name]}), 400),
    ]
    assert all(f"has {named}" in each for each in answers) and world.json("users") == before
    for tags in (f'["{name}"]', f'"Nord{mark} Inc."'):
        world.configure(f'[channels.nord]\ntype = "email"\nto = "a@nord.example"\ntags = {tags}')
        said = world.run("channels", status=2).stderr
        assert "channels.nord.tags" in said and f"has {named}" in said


def test_one_string_still_stands_for_a_channel_s_list(world):
    world.configure('[channels.team]\ntype = "email"\nto = "a@example.com"\ntags = "Client  A, shop"')
    assert load_settings(world.settings_path).channels["team"].tags == ("client a", "shop")


def test_making_a_user_shows_the_sites_that_they_see(client, world, load):
    load("site,tags\nnord.example,nord\nold.example,nord\nboth.example,nord;sud\nsud.example,sud\n")
    world.run("remove", "old.example")
    added = world.run("users", "add", "one", "--role", "viewer", "--tag", "nord")
    assert "one sees 3 sites: both.example, nord.example and old.example." in added.stderr
    assert (
        "sees 2 sites: both.example and sud.example"
        in world.run("users", "edit", "one", "--tag", "sud").stderr
    )
    client.headers["Authorization"] = (
        f"Bearer {world.json('users', 'add', 'dana', '--role', 'admin')['token']}"
    )
    made = client.post("/users", data={"name": "two", "role": "viewer", "tags": "Nord\r\n\r\nwest\r\n"})
    for page in (text(made), text(client.get("/users/two"))):
        assert "Sites that two sees 3" in page and "old.example (not watched now)" in page
        assert "both.example nord sud" in page and "sud.example" not in page
    answer = client.post("/api/v1/users", json={"name": "three", "role": "viewer", "tags": ["sud"]}).json()
    assert (answer["site_count"], answer["sites"]) == (2, ["https://both.example", "https://sud.example"])
