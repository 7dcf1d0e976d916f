"""The sensors that `--camera` takes."""

from .ov7670 import OV7670

SENSORS = {sensor.name: sensor for sensor in (OV7670,)}
