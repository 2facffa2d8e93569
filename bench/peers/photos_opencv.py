"""The photo job in OpenCV: a file a thread, decoded straight to half size."""

from concurrent.futures import ThreadPoolExecutor

import cv2
from photo_peer import BIAS, GAIN, QUALITY, main


def convert(name: str) -> None:
    picture = cv2.imread(f"in/{name}", cv2.IMREAD_REDUCED_COLOR_2)
    picture = cv2.GaussianBlur(picture, (5, 5), 0)
    picture = cv2.convertScaleAbs(picture, alpha=GAIN, beta=BIAS)
    cv2.imwrite(f"out/{name}", picture, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])


def convert_all(names: list[str], threads: int) -> None:
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(convert, names))


if __name__ == "__main__":
    main(convert_all)
