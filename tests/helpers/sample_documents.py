"""Sample answer documents: a photo of a page, and a PDF."""

import io

from matplotlib.figure import Figure
from PIL import Image, ImageDraw


def create_photo(text):
    image, buffer = Image.new("RGB", (3024, 4032), "ivory"), io.BytesIO()
    ImageDraw.Draw(image).multiline_text((200, 200), f"{text}\n" * 50, "navy", font_size=60)
    image.save(buffer, "jpeg")
    return buffer.getvalue()


def create_pdf(text, author):
    figure, buffer = Figure(figsize=(8.3, 11.7)), io.BytesIO()
    figure.text(0.1, 0.9, text, size=16)
    figure.savefig(buffer, format="pdf", metadata={"Author": author, "Title": author})
    return buffer.getvalue()
