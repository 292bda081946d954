"""The static site: the app's own pages and scripts, with its replies computed ahead."""
