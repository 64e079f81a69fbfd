from xml.sax.saxutils import escape

_HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def urlset(urls):
    entries = "".join(f"<url><loc>{escape(url)}</loc></url>\n" for url in urls)
    return f"{_HEAD}<urlset {_SPACE}>\n{entries}</urlset>".encode()


def index(urls):
    entries = "".join(f"<sitemap><loc>{escape(url)}</loc></sitemap>\n" for url in urls)
    return f"{_HEAD}<sitemapindex {_SPACE}>\n{entries}</sitemapindex>".encode()


def hit(path, agent=GOOGLEBOT, client="192.0.2.1"):
    tail = f' "-" "{agent}"' if agent else ""
    return f'{client} - - [05/Jan/2027:09:30:00 +0000] "GET {path} HTTP/1.1" 200 512{tail}\n'
