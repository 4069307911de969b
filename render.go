package main

import (
	"fmt"
	"strings"
)

const (
	frameTop    = "┏┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┓"
	frameMiddle = "┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫"
	frameBottom = "┗┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┛"
	frameSide   = "┋"

	victoryBanner = "(ﾉ´▽｀)ﾉ♪ ------ Game victory ------ (ﾉ´▽｀)ﾉ♪"
	failureBanner = "(；´д｀)ゞ ------ Game failure ------ (；´д｀)ゞ"

	clearScreen = "\x1b[H\x1b[2J"
)

// Render returns the text of one screen. Its last line is left open, since a
// line break there would scroll a window that the screen just fills.
func Render(h History) string {
	g := h.Game
	message, keys := "", "←↑↓→ move"
	switch {
	case g.Won():
		message, keys = victoryBanner, "r restart  x exit"
	case g.Lost():
		message, keys = failureBanner, "r restart  x exit"
	}
	figures := fmt.Sprintf("Score %d  Best %d  Moves %d", g.Score, h.Best, g.Moves)
	return clearScreen + strings.Join(append(frame(g.Grid), figures, message, keys), "\r\n")
}

// ClosingLine returns what stays on the shell's screen after a game.
func ClosingLine(h History) string {
	return fmt.Sprintf("Score %d, best %d, seed %d\n", h.Game.Score, h.Best, h.Game.Seed)
}

func frame(grid Grid) []string {
	var lines []string
	border := frameTop
	for _, row := range grid {
		padding := frameRow([size]int{})
		lines = append(lines, border, padding, frameRow(row), padding)
		border = frameMiddle
	}
	return append(lines, frameBottom)
}

func frameRow(row [size]int) string {
	line := frameSide
	for _, tile := range row {
		if tile == 0 {
			line += "        " + frameSide
		} else {
			line += fmt.Sprintf("%6d  ", tile) + frameSide
		}
	}
	return line
}
