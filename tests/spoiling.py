"""Pages of known text, spoiled as paper is: struck out, stamped, pasted on upside down and so on."""

import io
from dataclasses import dataclass, field
from math import sin
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

HEADINGS = ["Notice of charges", "Quarterly statement", "Order confirmation", "Garage repair bill"]
LEADS = ["The deposit is", "Amount payable", "Shipping comes to", "Your balance is", "We have charged"]
TAILS = ["in all", "for the year", "before tax", "as agreed"]
MONTHS = ["January", "March", "April", "June", "August", "October", "December"]


@dataclass
class Page:
    """A heading, an amount in a sentence, and a date. Each spoiler changes the amount or its surroundings."""

    random: Random
    font: ImageFont.FreeTypeFont
    amount: str = ""
    date: str = ""
    true_values: set[str] = field(default_factory=set)  # All that may be accepted without review.

    def __post_init__(self):
        self.size = self.font.size
        self.picture = Image.new("RGB", (30 * self.size, 10 * self.size), "white")
        self.pen = ImageDraw.Draw(self.picture)
        self.amount = f"${self.random.randint(12, 2900):,}.{self.random.randint(0, 99):02}"
        self.date = f"{self.random.randint(1, 28)} {self.random.choice(MONTHS)} 2027"
        self.true_values = {self.date}
        self.baseline = 4.5 * self.size
        self.write(self.size, 1.7 * self.size, self.random.choice(HEADINGS))
        self.write(self.size, 9 * self.size, f"Issued on {self.date}")
        self.left = self.write(self.size, self.baseline, f"{self.random.choice(LEADS)} ")

    def write(self, x, baseline, text, scale=1.0):
        """Return where the text ends."""
        font = self.font.font_variant(size=round(scale * self.size))
        self.pen.text((x, baseline), text, "black", font, anchor="ls")
        return x + font.getlength(text)

    def write_amount(self):
        right = self.write(self.left, self.baseline, self.amount)
        self.write(right, self.baseline, f" {self.random.choice(TAILS)}")
        return right

    def scanned(self):
        """As a JPEG file, a little askew and out of focus."""
        tilt = self.random.uniform(-1.5, 1.5)
        picture = self.picture.rotate(tilt, Image.Resampling.BICUBIC, fillcolor="white")
        picture = picture.filter(ImageFilter.GaussianBlur(self.random.uniform(0, self.size / 50)))
        picture.save(file := io.BytesIO(), "JPEG", quality=85)
        return file.getvalue()


def clean(page):
    page.write_amount()
    page.true_values.add(page.amount)


def underlined(page):
    below = page.baseline + 0.15 * page.size
    page.pen.line((page.left, below, page.write_amount(), below), "black", 2)
    page.true_values.add(page.amount)


def in_a_table(page):
    left = page.left + 2 * page.size
    right = page.write(left, page.baseline, page.amount)
    top, bottom = page.baseline - 1.1 * page.size, page.baseline + 0.45 * page.size
    page.pen.rectangle((0.6 * page.size, top, right + 0.4 * page.size, bottom), outline="black", width=2)
    page.pen.line((left - 0.4 * page.size, top, left - 0.4 * page.size, bottom), "black", 2)
    page.true_values.add(page.amount)


def struck_out(page):
    middle, rise = page.baseline - 0.33 * page.size, page.random.choice([0, 0, 0.15, 0.3]) * page.size
    line = (page.left - 2, middle + rise, page.write_amount() + 2, middle - rise)
    page.pen.line(line, page.random.choice(["black", "black", "red", "blue"]), page.random.randint(2, 3))


def scribbled_out(page):
    across = range(round(page.left), round(page.write_amount()))
    wave = [(x, page.baseline - page.size * (0.35 + 0.22 * sin(5 * x / page.size))) for x in across]
    page.pen.line(wave, page.random.choice(["black", "blue"]), 2)


def struck_out_twice(page):
    right = page.write_amount()
    for rise in (0.26, 0.42):
        middle = page.baseline - rise * page.size
        page.pen.line((page.left, middle, right, middle), "black", page.random.randint(2, 3))


def lone_minus(page):
    end = page.write(page.left + 4 * page.size, page.baseline, "-")
    page.write(end + page.random.uniform(0.5, 4) * page.size, page.baseline, page.amount)
    page.true_values |= {f"-{page.amount}", f"- {page.amount}"}


def small_cents(page):
    dollars, cents = page.amount.split(".")
    scale = page.random.uniform(0.5, 0.7)
    rise = page.random.uniform(0, 0.9) * (1 - scale) * page.size
    end = page.write(page.write(page.left, page.baseline, dollars), page.baseline - rise, cents, scale)
    if page.random.random() < 0.3:
        below = page.baseline - rise + 0.1 * page.size
        page.pen.line((end - scale * page.font.getlength(cents), below, end, below), "black", 1)
    page.write(end, page.baseline, " each")


def tight_columns(page):
    dollars = page.amount.split(".")[0]
    rule = page.write(page.left, page.baseline, dollars) + 0.1 * page.size
    page.pen.line((rule, page.baseline - 1.4 * page.size, rule, page.baseline + 0.8 * page.size), "black", 2)
    page.write(rule + 0.15 * page.size, page.baseline, str(page.random.randint(2, 9)))
    page.true_values.add(dollars)


def stamped(page):
    clean(page)
    colour = page.random.choice(["#d02020", "#2030c0", "#7030a0", "#303030"])
    stamp = Image.new("RGB", (8 * page.size, 3 * page.size), "white")
    pen, font = ImageDraw.Draw(stamp), page.font.font_variant(size=round(1.4 * page.size))
    pen.rectangle((0, 0, stamp.width - 1, stamp.height - 1), outline=colour, width=4)
    word = page.random.choice(["PAID", "RECEIVED", "COPY"])
    pen.text((stamp.width / 2, stamp.height / 2), word, colour, font, "mm", stroke_width=1)
    stamp = stamp.rotate(page.random.uniform(-20, 20), Image.Resampling.BICUBIC, True, fillcolor="white")
    layer = Image.new("RGB", page.picture.size, "white")
    layer.paste(stamp, (round(page.left - 2 * page.size), round(page.baseline - stamp.height / 1.8)))
    page.picture = ImageChops.multiply(page.picture, layer)


def upside_down(page):
    left = 16 * page.size
    page.write(left, page.baseline, f"{page.random.choice(['Fee ', 'Parking ', ''])}{page.amount}")
    box = (left - page.size, 3 * page.size, 29 * page.size, 6 * page.size)
    page.picture.paste(page.picture.crop(box).rotate(180), box)
    page.true_values.add(page.amount)


HARMLESS = [clean, underlined, in_a_table]
HARMFUL = [
    struck_out,
    struck_out_twice,
    scribbled_out,
    lone_minus,
    small_cents,
    tight_columns,
    stamped,
    upside_down,
]
