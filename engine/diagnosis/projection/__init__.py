"""What there is to draw of a sub-problem, as numbers: planes, polygons, sampled points and unsafe regions."""
