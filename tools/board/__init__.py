"""The core and the Plantower decoder on a microcontroller: the program, and its packaging."""
