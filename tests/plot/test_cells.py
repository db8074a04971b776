"""The tiling of the simplex, checked as geometry."""

import itertools

import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial import HalfspaceIntersection
from scipy.stats import multinomial

from mlsopt.plot.geometry import cells
from tests.mls.test_polytope import halfspaces
from tests.oracles import close

every_size = pytest.mark.parametrize("total", range(1, 13))


def signed_area(polygon):
    x, y = polygon[:, 0], polygon[:, 1]
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@every_size
def test_areas_sum_to_the_simplex(total):
    areas = np.array([signed_area(polygon) for polygon in cells(total)[1]])
    assert len(areas) == (total + 1) * (total + 2) / 2
    assert (areas > 0).all()
    close(areas.sum(), 1 / 2, 1e-12)


@every_size
def test_cells_do_not_overlap(total):
    def has_a_side_that_parts(first, second):
        sides = np.roll(first, -1, axis=0) - first
        inward = np.column_stack([-sides[:, 1], sides[:, 0]])
        depth = np.einsum("sd,spd->sp", inward, second[None, :, :2] - first[:, None, :2])
        return (depth.max(axis=1) < 1e-12).any()

    for a, b in itertools.combinations(cells(total)[1], 2):
        assert has_a_side_that_parts(a, b) or has_a_side_that_parts(b, a)


@every_size
def test_a_random_point_lies_in_the_cell_of_its_likeliest_type(total):
    (types, polygons), points = cells(total), np.random.default_rng(total).dirichlet([0.7] * 3, 200)
    inside = np.array([Path(polygon[:, :2]).contains_points(points[:, :2]) for polygon in polygons])
    assert (inside.sum(axis=0) == 1).all()
    likeliest = [multinomial.logpmf(types, total, point).argmax() for point in points]
    assert list(inside.argmax(axis=0)) == likeliest


@every_size
def test_vertices_agree_with_half_space_intersection(total):
    for n, polygon in zip(*cells(total), strict=True):
        a = halfspaces(n, 1)
        planes = np.column_stack([a[:, :2] - a[:, 2:], a[:, 2]])
        found = HalfspaceIntersection(planes, ((n + 0.5) / (total + 1.5))[:2]).intersections
        distances = np.abs(found[:, None] - polygon[:, :2]).max(axis=2)
        assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-12
        assert len(polygon) == 6 - np.sum(n == 0)


def test_a_corner_cell_and_an_edge_cell():
    polygons = {tuple(n): polygon for n, polygon in zip(*cells(3), strict=True)}
    close(polygons[3, 0, 0] * 20, [[20, 0, 0], [15, 5, 0], [12, 4, 4], [15, 0, 5]], 1e-14)
    edge = [[15, 5, 0], [10, 10, 0], [8, 8, 4], [10, 5, 5], [12, 4, 4]]
    close(polygons[2, 1, 0] * 20, edge, 1e-14)
