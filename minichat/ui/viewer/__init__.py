"""The viewer of images, PDF pages and video frames."""
