"""Checks beyond the file: pages, sitemaps, and how a site treats crawlers."""
