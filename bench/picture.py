#!/usr/bin/python3
"""Draws particle snapshots side by side, coloured by potential energy: the picture in the README.

    xvfb-run bench/picture.py docs/examples.jpg slab.out/particles/*120000.vtu \\
        droplets.out/particles/*60000.vtu
"""

import argparse
import importlib
from typing import Any

# VTK 9.1 has no type annotations.
vtk: Any = importlib.import_module("vtk")

WIDTH, HEIGHT = 800, 560
RADIUS = 0.55
ENERGY = "potential_energy"
# From the most tightly bound atoms to free ones.
COLOURS = ((0.05, 0.25, 0.55), (0.25, 0.60, 0.85), (0.75, 0.88, 0.95), (0.98, 0.65, 0.25))


def atoms_of(snapshot: Any) -> Any:
    low, high = snapshot.GetPointData().GetArray(ENERGY).GetRange()
    scale = vtk.vtkColorTransferFunction()
    for index, colour in enumerate(COLOURS):
        scale.AddRGBPoint(low + (high - low) * index / (len(COLOURS) - 1), *colour)
    sphere = vtk.vtkSphereSource()
    sphere.SetRadius(RADIUS)
    mapper = vtk.vtkGlyph3DMapper()
    mapper.SetInputData(snapshot)
    mapper.SetSourceConnection(sphere.GetOutputPort())
    mapper.SetScalarModeToUsePointFieldData()
    mapper.SelectColorArray(ENERGY)
    mapper.SetLookupTable(scale)
    actor = vtk.vtkActor()
    actor.SetMapper(mapper)
    actor.GetProperty().SetAmbient(0.2)
    return actor


def box_of(snapshot: Any) -> Any:
    outline = vtk.vtkOutlineFilter()
    outline.SetInputData(snapshot)
    mapper = vtk.vtkPolyDataMapper()
    mapper.SetInputConnection(outline.GetOutputPort())
    actor = vtk.vtkActor()
    actor.SetMapper(mapper)
    actor.GetProperty().SetColor(0.5, 0.5, 0.5)
    return actor


def view_of(path: str) -> Any:
    reader = vtk.vtkXMLUnstructuredGridReader()
    reader.SetFileName(path)
    reader.Update()
    view = vtk.vtkRenderer()
    view.SetBackground(1, 1, 1)
    view.AddActor(atoms_of(reader.GetOutput()))
    view.AddActor(box_of(reader.GetOutput()))
    view.GetActiveCamera().Azimuth(18)
    view.GetActiveCamera().Elevation(12)
    return view


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("picture", help="the JPEG file to write")
    parser.add_argument("snapshots", nargs="+", help=".vtu files")
    arguments = parser.parse_args()

    count = len(arguments.snapshots)
    window = vtk.vtkRenderWindow()
    window.OffScreenRenderingOn()
    window.SetSize(WIDTH * count, HEIGHT)
    for index, path in enumerate(arguments.snapshots):
        view = view_of(path)
        view.SetViewport(index / count, 0, (index + 1) / count, 1)
        window.AddRenderer(view)
        view.ResetCameraScreenSpace()
    window.Render()
    pixels = vtk.vtkWindowToImageFilter()
    pixels.SetInput(window)
    writer = vtk.vtkJPEGWriter()
    writer.SetInputConnection(pixels.GetOutputPort())
    writer.SetFileName(arguments.picture)
    writer.SetQuality(85)
    writer.Write()


if __name__ == "__main__":
    main()
