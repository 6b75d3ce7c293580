"""The large grid of images, and the tab in which a pile is sorted."""
