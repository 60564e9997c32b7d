"""What shows a measurement: the image, the answer, the monitor and the plots."""
