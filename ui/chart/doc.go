// Package chart draws text and charts on a grid of cells. Drawing is clipped to the canvas, so no size or value can overflow
// it.
//
// A frame starts with [New] and ends with [Canvas.String] or [Canvas.Cells]. A [Canvas] has methods for layout, text,
// widgets and charts; [TimeAxis] and [Scale] map values to cells.
//
// lipgloss renders the panels, chips and tables, and ntcharts the charts. The results are cached by size and content, so
// callers can redraw everything in every frame. ntcharts panics on NaN, infinity and non-positive sizes, so this package
// clamps its inputs.
package chart
