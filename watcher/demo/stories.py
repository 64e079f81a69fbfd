"""Three months in the life of an agency's made-up sites. Only what each served, and when, is written here."""

from dataclasses import dataclass

from watcher.model.comparison import Expect

DAYS = 93

# A file, the status of an error, or None while nobody looks.
Served = str | int | None

_HOUR = 1 / 24


@dataclass(frozen=True, slots=True)
class Story:
    host: str
    tags: tuple[str, ...]
    first: Served
    then: tuple[tuple[float, Served], ...] = ()  # each from so many days ago, oldest first
    key_urls: tuple[str, ...] = ()
    expect: Expect = Expect.OPEN
    intended: tuple[tuple[float, str], ...] = ()  # the changes of those days, with the note of their approval
    noindex: str | None = None  # the folder whose pages say so

    def turns(self) -> list[tuple[float, Served]]:
        return [(_moved(since), served) for since, served in self.then]

    def approvals(self) -> dict[float, str]:
        return {_moved(since) - 2 * _HOUR: note for since, note in self.intended}

    def served(self, days_ago: float) -> Served:
        return next((served for since, served in reversed(self.turns()) if since >= days_ago), self.first)


def _moved(days_ago: float) -> float:
    """By some hours, so that not everything happens at the time of day at which the demo starts."""
    return days_ago + (round(days_ago) * 0.137) % 0.5


def _file(
    *paths: str, shut: tuple[str, ...] = (), head: str = "", more: str = "", maps: str = "sitemap"
) -> str:
    parts = [
        head + "User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in paths) + more,
        "".join(f"User-agent: {name}\n" for name in shut) + "Disallow: /\n" * bool(shut),
        "".join(f"Sitemap: {{origin}}/{name}.xml\n" for name in maps.split()),
    ]
    return "\n".join(filter(None, parts))


_FIRST = ("GPTBot", "CCBot")
_TRAINING = (*_FIRST, "ClaudeBot", "Google-Extended", "Applebot-Extended", "Bytespider")
_ANSWERS = (*_TRAINING, "PerplexityBot", "OAI-SearchBot")
_ALL_AI = (*_ANSWERS, "meta-externalagent", "Amazonbot", "Claude-SearchBot", "ChatGPT-User", "Claude-User")

_SHOP = ("/cart", "/checkout/", "/account/", "/search")
_FACETS = (*_SHOP, "/*?sort=", "/*?colour=")
_PRESS = ("/wp-admin/", "/?s=")
_AJAX = "Allow: /wp-admin/admin-ajax.php\n"
_NEWS = ("/subscribe/", "/print/", "/api/")
_STORE = "# Storefront\n"
_NO_TRAINING = "The client opts out of AI training"
_NO_AI = "The editors asked for this"
_CLOSED = _file("/", maps="")

UNKNOWN_SITE = Story("", (), _file("/admin/", head="# The demo contacts no site, so this file is made up.\n"))

STORIES = (
    Story(
        "shop.example.com",
        ("retail",),
        _file(*_SHOP, head=_STORE),
        (
            (74, _file(*_FACETS, head=_STORE)),
            (58, 503),
            (58 - 3 * _HOUR, _file(*_FACETS, head=_STORE)),
            (41, _file(*_FACETS, head=_STORE, shut=_FIRST)),
            (19, _file(*_FACETS, head=_STORE, shut=_FIRST, maps="sitemap sitemap-products")),
            (
                0.6 * _HOUR,
                _file("/", head="# Staging: keep out\n", shut=_FIRST, maps="sitemap sitemap-products"),
            ),
        ),
        key_urls=("/products/", "/sale"),
        intended=((41, _NO_TRAINING),),
    ),
    Story(
        "www.example.com",
        ("retail",),
        _file("/admin/", "/search"),
        (
            (66, _file("/admin/", "/search", head="# Managed in the site's repository\n")),
            (33, _file("/admin/", "/search", "/assets/", "/*.js$")),
            (31, _file("/admin/", "/search")),
            (12, _file("/admin/", "/search", shut=_TRAINING)),
            (0.9, _file("/admin/", "/search", "/login/", shut=_TRAINING)),
        ),
        intended=((12, _NO_TRAINING),),
    ),
    Story(
        "staging.example.com",
        ("retail", "staging"),
        _CLOSED,
        ((27, _file("/admin/", maps="")), (26, _CLOSED)),
        expect=Expect.CLOSED,
    ),
    Story(
        "harbour-books.example",
        ("retail",),
        _file(*_SHOP),
        (
            (49, _file(*_SHOP, shut=_FIRST)),
            (5 * _HOUR, _file(*_SHOP, "/p", shut=_FIRST)),
        ),
        key_urls=("/pricing", "/new-releases"),
        intended=((49, _NO_TRAINING),),
    ),
    Story(
        "alpine-outfitters.example",
        ("retail",),
        _file(*_FACETS, maps="sitemap sitemap-stores"),
        ((45, None), (37, _file(*_FACETS, maps="sitemap sitemap-stores")), (1.2, _file(*_FACETS))),
    ),
    Story(
        "daily-ledger.example",
        ("publishing",),
        _file(*_NEWS, shut=_FIRST, maps="sitemap news"),
        (
            (80, _file(*_NEWS, shut=_TRAINING, maps="sitemap news")),
            (63, 502),
            (63 - _HOUR, _file(*_NEWS, shut=_TRAINING, maps="sitemap news")),
            (52, _file(*_NEWS, shut=_ANSWERS, maps="sitemap news")),
            (36, _file("/", shut=_ANSWERS, maps="sitemap news")),
            (34, _file(*_NEWS, shut=_ANSWERS, maps="sitemap news")),
            (16, _file(*_NEWS, shut=_ALL_AI, maps="sitemap news")),
            (
                6,
                _file(*_NEWS, "live/drafts/", shut=_ALL_AI, more="Noindex: /archive/\n", maps="sitemap news"),
            ),
        ),
        intended=((80, _NO_TRAINING), (52, _NO_AI), (16, _NO_AI)),
    ),
    Story(
        "news.example.org",
        ("publishing",),
        _file(*_NEWS),
        (
            (70, _file(*_NEWS, shut=_TRAINING)),
            (23, _file(*_NEWS, shut=_ANSWERS)),
            (3, _file(*_NEWS, shut=_ALL_AI)),
        ),
        intended=((70, _NO_TRAINING), (23, _NO_AI), (3, _NO_AI)),
    ),
    Story(
        "recipes.example.org",
        ("publishing",),
        _file(*_PRESS, more=_AJAX),
        (
            (56, _file(*_PRESS, more=_AJAX, shut=_TRAINING)),
            (9, _file(*_PRESS, more=_AJAX, shut=_ANSWERS)),
            (2.4, 403),
        ),
        intended=((56, _NO_TRAINING), (9, _NO_AI)),
    ),
    Story(
        "blog.example.net",
        ("software",),
        _file(*_PRESS, more=_AJAX),
        ((29, 404), (25, _file(*_PRESS, more=_AJAX)), (4, _file(*_PRESS, more=f"{_AJAX}Crawl-delay: 20\n"))),
    ),
    Story(
        "docs.example.net",
        ("software",),
        _file("/v1/", "/v2-beta/"),
        ((21, _file("/v1/")), (14, 500), (14 - 2 * _HOUR, _file("/v1/"))),
    ),
    Story("app.example.net", ("software",), _file("/dashboard/", "/api/"), key_urls=("/signup",)),
    Story("city-museum.example", ("culture",), _file(""), ((24, _file("/exhibitions/")),)),
    Story(
        "rival-store.example",
        ("competitor",),
        _file(*_SHOP),
        ((85, _file(*_SHOP, shut=_FIRST)), (39, _file(*_FACETS, shut=_ALL_AI))),
        expect=Expect.ANY,
    ),
)

ACKNOWLEDGED = "recipes.example.org"
