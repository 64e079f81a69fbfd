"""The User-Agent strings that crawlers send, for asking a site as one of them would."""

# Where an operator documents the browser's version as W.X.Y.Z, any recent one stands for it.
_CHROME = "Chrome/141.0.0.0"
_ANDROID = (
    "Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) AppleWebKit/537.36 (KHTML, like Gecko) "
    f"{_CHROME} Mobile Safari/537.36"
)
_WEBKIT = "Mozilla/5.0 AppleWebKit/537.36"
_GOOGLEBOT = f"{_ANDROID} (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"

# Names such as Google-Extended are missing because nothing is ever fetched under them.
USER_AGENTS = {
    "Googlebot": _GOOGLEBOT,  # the smartphone one, which does nearly all of Google's crawling
    "Googlebot-News": _GOOGLEBOT,
    "Googlebot-Image": "Googlebot-Image/1.0",
    "Googlebot-Video": "Googlebot-Video/1.0",
    "Google-InspectionTool": f"{_ANDROID} (compatible; Google-InspectionTool/1.0;)",
    "GoogleOther": f"{_ANDROID} (compatible; GoogleOther)",
    "AdsBot-Google": "AdsBot-Google (+http://www.google.com/adsbot.html)",
    "AdsBot-Google-Mobile": (
        f"{_ANDROID} (compatible; AdsBot-Google-Mobile; +http://www.google.com/mobile/adsbot.html)"
    ),
    "Mediapartners-Google": "Mediapartners-Google",
    "Bingbot": (
        f"{_WEBKIT} (KHTML, like Gecko; compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm) "
        f"{_CHROME} Safari/537.36"
    ),
    "Applebot": (
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
        "Version/17.4 Safari/605.1.15 (Applebot/0.1; +http://www.apple.com/go/applebot)"
    ),
    "YandexBot": "Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)",
    "Baiduspider": "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
    "DuckDuckBot": "DuckDuckBot/1.1; (+http://duckduckgo.com/duckduckbot.html)",
    "GPTBot": f"{_WEBKIT} (KHTML, like Gecko); compatible; GPTBot/1.3; +https://openai.com/gptbot",
    "OAI-SearchBot": (
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) "
        "Chrome/131.0.0.0 Safari/537.36; compatible; OAI-SearchBot/1.3; +https://openai.com/searchbot"
    ),
    "ChatGPT-User": f"{_WEBKIT} (KHTML, like Gecko); compatible; ChatGPT-User/1.0; +https://openai.com/bot",
    "ClaudeBot": f"{_WEBKIT} (KHTML, like Gecko; compatible; ClaudeBot/1.0; +claudebot@anthropic.com)",
    "PerplexityBot": (
        f"{_WEBKIT} (KHTML, like Gecko; compatible; PerplexityBot/1.0; +https://perplexity.ai/perplexitybot)"
    ),
    "CCBot": "CCBot/2.0 (https://commoncrawl.org/faq/)",
    "facebookexternalhit": "facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
    "Twitterbot": "Twitterbot/1.0",
}
_BY_NAME = {name.lower(): text for name, text in USER_AGENTS.items()}


def user_agent(name: str) -> str | None:
    """None for a crawler whose string we do not know. The name may be in any case."""
    return _BY_NAME.get(name.strip().lower())
