"""Where things are on the screen."""

from tests.servers import wait_for


def box_of(locator):
    """Marks are drawn anew after each save, so one can vanish between being found and being measured."""
    return wait_for(locator.bounding_box, f"a place for {locator}")
