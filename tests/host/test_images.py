"""A file as people save it gives the same shape as a clean one, or one line that says why not."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFilter

from gspped.host.pictures import folders
from gspped.host.pictures.reading import read_mask
from gspped.model.errors import GsppedError
from gspped.model.mask import fit
from gspped.model.synthetic import shapes

KEY = np.pad(shapes.draw(shapes.DEMO["key"], 240), ((0, 0), (9, 30)))


def painted(inside, outside, shape=KEY, dtype=np.uint8):
    where = shape[..., None] if np.ndim(inside) else shape
    return Image.fromarray(np.where(where, inside, outside).astype(dtype))


def palette(**info):
    image = painted(1, 0)
    image.putpalette(info.pop("colours"))
    image.info.update(info)
    return image


def tight(silhouette):
    return silhouette[silhouette.any(axis=1)][:, silhouette.any(axis=0)]


def read(tmp_path, image, name="a.png", polarity="auto", **options):
    image.save(tmp_path / name, **options)
    return read_mask(tmp_path / name, polarity)


LOSSLESS = {
    **{f"light.{kind}": painted(255, 0) for kind in ("png", "gif", "bmp", "tif", "pgm", "PNG")},
    **{f"dark.{kind}": painted(0, 255) for kind in ("png", "gif", "bmp", "TIFF", "pgm")},
    **{f"bits.{kind}": Image.fromarray(~KEY) for kind in ("png", "pbm", "bmp", "tif")},
    **{f"deep.{kind}": painted(4000, 300, dtype=np.uint16) for kind in ("png", "tif", "pgm")},
    "one.png": painted(1, 0),
    "deep-one.png": painted(1, 0, dtype=np.uint16),
    "colour-one.png": painted((1, 1, 1), (0, 0, 0)),
    "float.tif": painted(1, 0, dtype=np.float32),
    "greys.png": painted(90, 120),
    "cmyk.tif": painted(0, 255).convert("CMYK"),
    "equally-bright.png": painted((255, 0, 0), (0, 130, 0)),
    "palette.png": palette(colours=[250, 240, 200, 20, 20, 90]),
    "palette-clear.png": palette(colours=[0] * 6, transparency=0),
    "clear.gif": palette(colours=[9, 9, 9, 0, 0, 0], transparency=0),
    "alpha.png": painted((0, 0, 0, 255), (0, 0, 0, 0)),
    "alpha-white.png": painted((255, 255), (255, 0)),
    "alpha-half.png": painted((0, 0, 0, 100), (0, 0, 0, 0)),
    "alpha-cut-out.png": painted((0, 0, 0, 0), (0, 0, 0, 255)),
    "alpha-opaque.png": painted((0, 0, 0, 255), (255, 255, 255, 255)),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_file_gives_the_same_mask(tmp_path, name):
    assert np.array_equal(read(tmp_path, LOSSLESS[name], name), fit(KEY))


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("a.JPG", painted(0, 255)),
        ("a.jpeg", painted(0, 255).convert("CMYK")),
        ("a.jpg", painted((200, 30, 30), (255, 255, 255))),
        ("a.webp", painted(255, 0)),
        ("a.avif", painted(255, 0)),
        ("soft.png", painted(255, 0).filter(ImageFilter.GaussianBlur(1))),
    ],
)
def test_a_lossy_file_gives_nearly_the_same_mask(tmp_path, name, image):
    assert np.sum(read(tmp_path, image, name) != fit(KEY)) < 0.08 * fit(KEY).sum()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_rotation_is_undone(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    mask = read(tmp_path, painted(0, 255, np.rot90(KEY)), name, exif=exif)
    assert np.sum(mask != fit(KEY)) < 0.03 * mask.sum()


def test_transparent_corners_are_not_the_shape(tmp_path):
    image = painted((0, 0, 0, 255), (255, 255, 255, 255))
    image.paste((0, 0, 0, 0), (0, 0, 6, 6))
    assert np.array_equal(read(tmp_path, image), fit(KEY))


ROUNDED = shapes.cut(shapes.box(-0.9, -0.9, 0.9, 0.9), lambda x, y: abs(x) + abs(y) > 1.6)


@pytest.mark.parametrize("tones", [(255, 0), (0, 255)])
@pytest.mark.parametrize(
    "outline", [ROUNDED, *(shapes.DEMO[name] for name in ("key", "star", "washer", "bolt"))]
)
def test_a_tight_crop_gives_the_shape(tmp_path, outline, tones):
    shape = tight(shapes.draw(outline))
    assert np.array_equal(read(tmp_path, painted(*tones, shape)), fit(shape))


@pytest.mark.parametrize(
    "outline",
    [shapes.DEMO["bracket"], shapes.cut(shapes.DEMO["plate"], shapes.box(-0.2, -1, 0.2, 0))],
)
def test_an_ambiguous_crop_names_the_option(tmp_path, outline):
    shape = tight(shapes.draw(outline))
    with pytest.raises(GsppedError, match=r"a\.png: .*--polarity"):
        read(tmp_path, painted(0, 255, shape))
    assert np.array_equal(read(tmp_path, painted(0, 255, shape), polarity="dark"), fit(shape))


def test_holes_and_detached_parts_stay_one_shape(tmp_path):
    outline = shapes.union(shapes.disc(0.2, 0, -0.7), shapes.box(-0.2, -0.3, 0.2, 0.9))
    letter = shapes.draw(shapes.cut(outline, shapes.disc(0.1)), 300)
    (tmp_path / "i").mkdir()
    painted(0, 255, letter).save(tmp_path / "i" / "i.png")
    assert np.array_equal(folders.read_examples(tmp_path).masks, [fit(letter)])


def png_header(width, height):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0), b"IDAT"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("empty.png", b"", "not an image"),
        ("text.jpg", b"hello", "not an image"),
        ("phone.heic", b"ftypheic", "export it as JPEG"),
        ("drawing.svg", b"<svg/>", "SVG is an unsupported format"),
        ("layers.PSD", b"8BPS", "PSD is an unsupported format"),
        ("large.png", png_header(11_000, 11_000), "more than 120 megapixels"),
        ("huge.png", png_header(90_000, 90_000), "more than 120 megapixels"),
        ("allowed.png", png_header(12_000, 9_000), "damaged"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GsppedError, match=f"{name}: .*{reason}"):
        read_mask(tmp_path / name)


@pytest.mark.parametrize("kind", ["png", "jpg", "gif", "bmp", "tif", "pgm", "webp"])
def test_a_truncated_file_is_refused(tmp_path, kind):
    path = tmp_path / f"half.{kind}"
    painted(0, 255).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(GsppedError, match="damaged"):
        read_mask(path)


@pytest.mark.parametrize(
    "image",
    [painted(0, 0), painted(254, 255), painted((1, 0, 0), (1, 0, 0)), painted((9, 0), (9, 0))],
)
def test_a_blank_image_is_refused(tmp_path, image):
    with pytest.raises(GsppedError, match="blank"):
        read(tmp_path, image)


def test_litter_is_passed_over_and_names_are_kept(tmp_path):
    for name in "e\u0301crou M4/A.PNG", "big key/old/b.png", "__MACOSX/c.png", "big key/._b.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        painted(0, 255).save(tmp_path / name)
    for name in ".DS_Store", "Thumbs.db", "big key/Thumbs.db", "big key/notes.pdf":
        (tmp_path / name).write_text("litter")
    (tmp_path / "big key" / "loop").symlink_to(tmp_path)
    assert list(folders.labelled_files(tmp_path).values()) == ["big key", "\u00e9crou M4"]
