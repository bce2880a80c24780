"""Reads a map picture as a person would: by its frame, its ticks and its colour bar."""

import re

import numpy as np
from PIL import Image

CLASS_COLOURS = {1: (0xC2, 0x18, 0x5B), 2: (0xE6, 0x9F, 0x00)}
INK, GREY = (33, 41, 49), (200, 200, 200)


class Picture:
    def __init__(self, path):
        with Image.open(path) as image:
            self.pixels, self.words = np.array(image.convert("RGB")), image.text["Description"]
        self.ink = (self.pixels == INK).all(2)
        # The first long line is the top of the map's frame, and then that of the colour bar.
        row = int(np.argmax(np.lib.stride_tricks.sliding_window_view(self.ink, 100, 1).all(2).any(1)))
        self.top = row + 1
        sides = np.flatnonzero(self.ink[self.top : self.top + 50].all(0))
        self.left, self.right, bar_left = sides[0] + 1, sides[1], sides[2]
        self.bottom = self.top + int(np.argmin(self.ink[self.top :, self.left - 1])) - 1
        self.map = self.pixels[self.top : self.bottom, self.left : self.right]
        bar_height = int(np.argmin(self.ink[self.top :, bar_left])) - 1
        self.bar = self.pixels[self.top : self.top + bar_height, bar_left + 5][::-1]
        self.legend = self.pixels[self.bottom :]
        self.low, self.high = map(float, re.search(r", (\S+) to (\S+)\. ", self.words).groups())

    def expect_field(self, north_up):
        rows, columns = (((np.arange(m) + 0.5) * n / m).astype(int) for n, m in zip(self.map.shape, north_up.shape))
        colours = self.map[np.ix_(rows, columns)].astype(int)
        np.testing.assert_array_equal((colours == GREY).all(2), np.isnan(north_up))
        place = abs(colours[:, :, None] - self.bar).sum(3).argmin(2) / len(self.bar)
        misread = abs(self.low + place * (self.high - self.low) - north_up) / (self.high - self.low)
        assert np.nanmax(misread) < 1 / 48 + 1 / len(self.bar), np.nanmax(misread)

    def expect_outlines(self, north_up):
        """Exactly the cells at a patch's edge have its colour; diagonal neighbours may have it too."""
        rows, columns = np.meshgrid(
            *[(np.arange(n) + 0.5) * m / n for n, m in zip(self.map.shape, north_up.shape)], indexing="ij"
        )
        in_one_cell = (rows % 1 > 0) & (columns % 1 > 0)
        for number, colour in CLASS_COLOURS.items():
            where, drawn = in_one_cell & (self.map == colour).all(2), np.zeros(north_up.shape, bool)
            drawn[rows[where].astype(int), columns[where].astype(int)] = True
            own = north_up == number
            padded = np.pad(own, 1, "edge")
            edge = own & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])
            assert (edge <= drawn).all() and (drawn <= own).all(), number
        coloured = np.isin(self.map[..., 0], [0xC2, 0xE6]) & (self.map[..., 2] < 0x60)
        assert coloured.mean() <= 0.5 * (north_up > 0).mean(), "patches are filled"

    def legend_classes(self):
        return [number for number, colour in CLASS_COLOURS.items() if (self.legend == colour).all(2).any()]

    def ticks(self, south, north, west, east):
        """The latitudes and longitudes of the ticks, for a map with these edges."""
        rows = np.flatnonzero(self.ink[:, self.left - 3] & self.ink[:, self.left - 4]) + 0.5 - self.top
        columns = np.flatnonzero(self.ink[self.bottom + 3, : self.right + 1]) + 0.5 - self.left
        height, width = self.map.shape[:2]
        return north - rows / height * (north - south), west + columns / width * (east - west)
