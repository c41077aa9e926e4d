"""The two PP-OCR networks: one finds the lines of text in a picture, and one spells a line.

RapidOCR's wheel brings their files. They are run here, and not through its classes, because those give one
mean score for a line, in which a single shaky digit is lost.
"""

import os
import threading
from functools import lru_cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from extraction.errors import EngineError

STRIP_HEIGHT = 48  # Of a line as the spelling network takes it.
FRAME_WIDTH = 8  # It gives one row of probabilities for this many pixels of a line.

_INK = 0.3  # The least score of a pixel that belongs to a line.
_LINE = 0.5  # The least mean score of a line's pixels.
_GROWTH = 1.6  # The network marks the core of a line, which is grown by this times its area over its outline.

_loading = threading.Lock()


class Networks:
    def __init__(self) -> None:
        self._finder = _session("PP-OCRv6_det_small.onnx")
        self._speller = _session("PP-OCRv6_rec_small.onnx")
        characters = self._speller.get_modelmeta().custom_metadata_map["character"].split("\n")
        self.alphabet: list[str] = ["", *filter(None, characters), " "]  # The first stands for no character.

    def find(self, pixels: np.ndarray, scale: float) -> list[np.ndarray]:
        """The four corners of each line, clockwise from its top left, found at this scale."""
        height, width = pixels.shape[:2]
        size = [max(32, round(side * scale / 32) * 32) for side in (width, height)]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        scores = _run(self._finder, small)[0]
        cores = cv2.dilate((scores > _INK).astype(np.uint8), np.ones((2, 2), np.uint8))
        count, labels = cv2.connectedComponents(cores)
        means = np.bincount(labels.ravel(), scores.ravel(), count) / np.bincount(labels.ravel()).clip(1)
        lines = []
        for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y = outline[0, 0]
            centre, (long, short), angle = cv2.minAreaRect(outline)
            if min(long, short) >= 3 and means[labels[y, x]] >= _LINE:
                growth = _GROWTH * long * short / (long + short)
                corners = cv2.boxPoints((centre, (long + growth, short + growth), angle))
                lines.append(_from_top_left(corners * (width / size[0], height / size[1])))
        return lines

    def spell(self, strip: np.ndarray) -> np.ndarray:
        """For each frame of a line from left to right, the probability of each entry of the alphabet."""
        return _run(self._speller, strip)


def _from_top_left(corners: np.ndarray) -> np.ndarray:
    """The corners, beginning with the side that runs most nearly to the right."""
    edges = np.roll(corners, -1, axis=0) - corners
    return np.roll(corners, -int((edges[:, 0] / np.hypot(*edges.T)).argmax()), axis=0)


def networks() -> Networks:
    """One load for each process. The process id is in the key, as a session inherited over a fork hangs."""
    with _loading:
        return _load(os.getpid())


@lru_cache(maxsize=1)
def _load(process: int) -> Networks:
    return Networks()


def _session(name: str) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise EngineError(
            "Reading a scan needs ONNX Runtime, which has no build for Intel Macs or musl. "
            "Run Spanreview in a glibc Linux container."
        ) from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Pages are spread over workers, which costs less than threads do.
    options.log_severity_level = 4  # Failures reach the caller as exceptions.
    # Every picture has another size, so memory that was set aside for one would only pile up.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    path = str(files("rapidocr") / "models" / name)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _run(session: Any, pixels: np.ndarray) -> np.ndarray:
    """`pixels` are RGB bytes. The networks take blue, green and red planes of numbers from -1 to 1."""
    planes = pixels.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C") / 127.5 - 1
    output: np.ndarray = session.run(None, {"x": planes})[0][0]
    return output
