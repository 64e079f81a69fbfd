"""Speed of the matcher and the comparison, as ratios to peers measured in the same run.

    WATCHER_TEST_DATA=FOLDER python -m benchmarks.compare

The folder holds data/histories.tar.xz; without it the real histories are left out. Needs protego.
"""

import itertools
import os
import random
import resource
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import watcher
from watcher.robots.access import resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parser import parse

STAR = "User-agent: *\n"


def filled(line, head=STAR, size=SIZE_LIMIT - 100):
    """`head`, then line(0), line(1) and so on, for as long as crawlers would read them."""
    parts, size = [head], size - len(head)
    for text in map(line, itertools.count()):
        if (size := size - len(text)) < 0:
            break
        parts.append(text)
    return "".join(parts).encode()


def many_starred():
    def line(n):
        stars = "*".join(random.Random(n).choices("abcd", k=14))
        return f"Allow: /*{stars}*y*y*y\nDisallow: /*{stars}*z\n"

    old = filled(line, STAR + "Disallow: /*z\nAllow: /*y*y*y\n", SIZE_LIMIT // 2)
    return old, filled(lambda n: f"Disallow: /*z*{'*'.join(f'{n:012b}')}\n", old.decode())


def tangled():
    old = STAR + "Disallow: /*z\n" + f"Allow: /{'*a*b' * 2000}*z\n"
    return old.encode(), filled(lambda n: f"Disallow: /{'*c*d' * 1000}*{n}*z\n", old)


def mergers():
    agents = "".join(f"User-agent: b{n}\n" for n in range(5000))
    own = "".join(f"User-agent: b{n}\nDisallow: /{n}\n" for n in range(5000))
    return tuple(filled(lambda n, tag=tag: f"Disallow: /{tag}{n}\n", own + agents) for tag in "pq")


def groups_fall_to_star():
    old = filled(lambda n: f"User-agent: b{n}\nDisallow: /p{n}\n", "")
    return old, filled(lambda n: f"{STAR}Disallow: /q{n}\n", "")


def fields():
    agents = "".join(f"User-agent: b{n}\n" for n in range(12_000))
    return tuple(filled(lambda n, t=t: f"Crawl-delay: {n}\nNoindex: /{t}{n}\n", agents) for t in "pq")


def sitemaps():
    old = filled(lambda n: f"Sitemap: https://a.example/{n}\n", size=SIZE_LIMIT // 2)
    return filled(lambda n: f"Sitemap: http://h{n}.example/\n", old.decode()), filled(
        lambda n: f"Disallow: /*x{n}\n", old.decode()
    )


HOSTILE = {
    "many-starred patterns": many_starred,
    "very long patterns": tangled,
    "wildcards with one prefix": lambda: tuple(filled(lambda n, t=t: f"Disallow:/*{t}{n}$\n") for t in "pq"),
    "thousands of groups": lambda: tuple(
        filled(lambda n, t=t: f"User-agent: b{n}\nDisallow: /{t}{n}\n", "") for t in "pq"
    ),
    "thousands of mergers": mergers,
    "groups that fall to *": groups_fall_to_star,
    "agents times fields": fields,
    "sitemaps times wildcards": sitemaps,
}


def cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def histories(folder):
    from protego import Protego

    with tarfile.open(Path(folder, "data", "histories.tar.xz")) as archive:
        files = sorted((Path(m.name), archive.extractfile(m).read()) for m in archive if m.isfile())
    pairs = [(a, b) for (p, a), (q, b) in itertools.pairwise(files) if p.parent == q.parent]
    watcher.compare(b"", b"#")
    ours, theirs = [], []
    for pair in pairs:
        ours.append(cpu(lambda pair=pair: watcher.compare(*pair)))
        theirs.append(cpu(lambda pair=pair: [Protego.parse(b.decode(errors="replace")) for b in pair]))
    print(
        f"watcher.compare on {len(pairs)} real changes: {sum(ours) / sum(theirs):.2f} times the CPU that "
        f"protego needs to parse them ({sum(ours):.1f} s and {sum(theirs):.1f} s; target: at most 2)\n"
        f"  the median change: {statistics.median(ours) * 1000:.2f} ms "
        f"and {statistics.median(theirs) * 1000:.2f} ms"
    )


def matcher():
    from protego import Protego

    rng = random.Random(0)
    forms = ["Disallow: /s{0}/"] * 6 + ["Allow: /s{0}/p1", "Disallow: /s{0}/*.pdf$", "Disallow: /*?k{0}="]
    body = STAR + "\n".join(rng.choice(forms).format(n) for n in range(1000))
    tails = ["", "", ".pdf", "?k7=1"]
    paths = [f"/s{rng.randrange(2000)}/p{n}{rng.choice(tails)}" for n in range(20_000)]
    rules, peer = resolve(parse(body.encode()), catalogue().star).rules, Protego.parse(body)
    ours = cpu(lambda: [rules.allows(path) for path in paths])
    theirs = cpu(lambda: [peer.can_fetch("https://example.com" + path, "bot") for path in paths])
    print(
        f"{len(paths):,} URLs under 1,000 rules: {theirs / ours:.1f} times as fast as protego "
        f"({ours / len(paths) * 1e6:.1f} microseconds each; target: at least 3)"
    )


def child_cpu(arguments, environment):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command():
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.txt"), Path(folder, "new.txt")
        old.write_text(STAR + "Disallow: /admin/\n")
        new.write_text(STAR + "Disallow: /\n")
        # With compiled bytecode, as after an installation, and without the user's settings.
        environment = {"PYTHONPYCACHEPREFIX": folder, "HOME": folder}
        commands = (["-m", "watcher", "compare", old, new], ["-c", "import typer"])
        runs = [[child_cpu(each, environment) for each in commands] for _ in range(12)][1:]
    ours, floor = map(statistics.median, zip(*runs, strict=True))
    print(
        f"watcher compare on two small files: {ours / floor:.1f} times `import typer` "
        f"({ours * 1000:.0f} ms and {floor * 1000:.0f} ms; target: at most 4)"
    )


def hostile(name):
    old, new = HOSTILE[name]()
    start = time.process_time()
    findings = watcher.compare(old, new).to_dict()["findings"]
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    state = "incomplete" if any(each["kind"] == "analysis_incomplete" for each in findings) else "decided"
    print(f"500 KiB of {name}: {seconds:.1f} s, {megabytes:.0f} MB, {state}")


def main():
    if sys.argv[-1] in HOSTILE:
        hostile(sys.argv[-1])
        return
    for name in HOSTILE:  # a process each, and before this one grows, so that the peak memory is its own
        subprocess.run([sys.executable, "-m", "benchmarks.compare", name], check=True)
    if folder := os.environ.get("WATCHER_TEST_DATA"):
        histories(folder)
    matcher()
    command()


if __name__ == "__main__":
    main()
