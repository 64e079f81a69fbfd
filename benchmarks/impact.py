"""`watcher impact` on 500,000 sitemap URLs under 1,000 rules, against protego in the same run.

    python -m benchmarks.impact [--quick]

Our time is the whole command's: starting, fetching, unzipping, parsing, finding repeats and judging.
protego's is that of its verdicts alone. Needs protego, and Linux for the peak memory.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.impact.samples import index, urlset
from tests.support.sites import Site

RULES = 1000
PER_SITEMAP = 10_000


def robots(seed):
    """Folders, exceptions in them and wildcards. Two seeds share few rules, which is our worst case."""
    chance = random.Random(seed)
    lines = []
    for place, n in enumerate(chance.sample(range(4 * RULES), RULES)):
        if place % 10 == 0:
            lines.append(f"Disallow: /*?filter{n}=")
        elif place % 10 == 1:
            lines.append(f"Allow: /section{n}/item-1")
        else:
            lines.append(f"Disallow: /section{n}/")
    return "User-agent: *\n" + "\n".join(lines)


def urls(origin, start, stop):
    for n in range(start, stop):
        query = f"?filter{n * 31 % (4 * RULES)}=red" * (n % 7 == 0)
        yield f"{origin}/section{n * 7919 % (4 * RULES)}/item-{n}{query}"


def ours(site, folder, size):
    """The counts, CPU seconds and peak MiB of one run of the command."""
    children = (f"{site.origin}/{start}.xml.gz" for start in range(0, size, PER_SITEMAP))
    site.serve(index(children), path="/index.xml")
    command = [sys.executable, "-m", "watcher", "impact", "old.txt", "new.txt", "--json"]
    command += ["--sitemap", f"{site.origin}/index.xml"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    assert result["complete"], result["unread"]
    counts = result["total"], result["newly_blocked"], result["newly_allowed"]
    return counts, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def theirs(origin, size):
    from protego import Protego

    old, new = Protego.parse(robots(1)), Protego.parse(robots(2))
    addresses = list(urls(origin, 0, size))
    began = time.process_time()
    seen = Counter((old.can_fetch(url, "Googlebot"), new.can_fetch(url, "Googlebot")) for url in addresses)
    return (size, seen[True, False], seen[False, True]), time.process_time() - began


def main():
    size = 100_000 if "--quick" in sys.argv else 500_000
    site = Site()
    for start in range(0, size, PER_SITEMAP):
        body = urlset(urls(site.origin, start, start + PER_SITEMAP))
        site.serve(gzip.compress(body), path=f"/{start}.xml.gz")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.txt").write_text(robots(1))
        Path(folder, "new.txt").write_text(robots(2))
        _, _, small_peak = ours(site, folder, size // 10)
        counts, seconds, peak = ours(site, folder, size)
    site.stop()
    their_counts, their_seconds = theirs(site.origin, size)
    assert counts == their_counts, (counts, their_counts)
    print(f"{size:,} URLs under {RULES:,} rules: both find {counts[1]:,} blocked and {counts[2]:,} freed")
    print(
        f"Speed: {their_seconds / seconds:.1f} times as fast as protego "
        f"({seconds:.1f} s and {their_seconds:.1f} s; target: at least 3)"
    )
    print(
        f"Memory: {peak / small_peak:.2f} times the peak for a tenth of the URLs "
        f"({peak:.0f} MiB and {small_peak:.0f} MiB; target: at most 1.25)"
    )


if __name__ == "__main__":
    main()
