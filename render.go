// This file is the picture: a game in, the text of one screen out.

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
	blankCell   = "        "

	victoryFace, victoryBanner = "(ﾉ´▽｀)ﾉ♪", "------ Game victory ------"
	failureFace, failureBanner = "(；´д｀)ゞ", "------ Game failure ------"

	minColumns, minRows = 37, 12
	paddedRows          = 20 // what the frame needs to keep its padding
	faceColumns         = 48 // what a banner needs to keep its faces

	cursorHome   = "\x1b[H"
	eraseLine    = "\x1b[K"
	eraseBelow   = "\x1b[J"
	setColours   = "\x1b[48;5;%d;38;5;%dm" // background, then text
	resetColours = "\x1b[m"
)

// A Window is where screens go.
type Window struct {
	FullScreen, Colour bool
	Columns, Rows      int // 0 if unknown, which counts as large enough
}

// Pipe returns the window of plain output: no escape codes, and no edge.
func Pipe() Window { return Window{} }

func (w Window) hasColumns(n int) bool { return w.Columns == 0 || w.Columns >= n }
func (w Window) hasRows(n int) bool    { return w.Rows == 0 || w.Rows >= n }

// TooSmall reports whether the window has no room for the game.
func (w Window) TooSmall() bool { return !w.hasColumns(minColumns) || !w.hasRows(minRows) }

// Render returns the text of one screen. The note goes on the message line, unless a banner is there.
func Render(h History, note string, w Window) string {
	figures := fmt.Sprintf("Score %d  Best %d  Moves %d", h.Game.Score, h.Best, h.Game.Moves)
	message := w.cut(note)
	if h.Game.Over() {
		message = banner(h.Game, w)
	}
	lines := append(frame(h.Game, w), w.cut(figures), message, keysLine(h))
	if w.TooSmall() {
		lines = []string{fmt.Sprintf("Needs %d×%d, Ctrl-C exits", minColumns, minRows)}
	}
	if !w.FullScreen {
		return strings.Join(lines, "\n") + "\n"
	}
	// The screen is cleared line by line, since some terminals copy it to their history when it is cleared whole.
	// Raw mode adds no \r, and a last newline would scroll a window that is just full.
	return cursorHome + eraseLine + strings.Join(lines, "\r\n"+eraseLine) + eraseBelow
}

// Closing returns what stays on the shell's screen: one line, under the compact frame and the banner if there is one.
func Closing(h History, w Window) string {
	line := fmt.Sprintf("Score %d, best %d, seed %d\n", h.Game.Score, h.Best, h.Game.Seed)
	if !w.FullScreen || !h.Game.Over() || !w.hasColumns(minColumns) {
		return line
	}
	w.Rows = minRows // too few for padding
	return strings.Join(append(frame(h.Game, w), banner(h.Game, w), line), "\n")
}

func frame(g Game, w Window) []string {
	var lines []string
	borders := [size]string{frameTop, frameMiddle, frameMiddle, frameMiddle}
	for r, row := range g.Grid {
		numbers, padding := frameSide, frameSide
		for c, tile := range row {
			number := ""
			if tile != 0 {
				number = fmt.Sprint(tile)
			}
			if w.FullScreen && g.JustDealt(r, c) {
				number = "+" + number
			}
			colour, reset := w.colourCodes(tile)
			numbers += colour + fmt.Sprintf("%6s  ", number) + reset + frameSide
			padding += colour + blankCell + reset + frameSide
		}
		if w.hasRows(paddedRows) {
			lines = append(lines, borders[r], padding, numbers, padding)
		} else {
			lines = append(lines, borders[r], numbers)
		}
	}
	return append(lines, frameBottom)
}

// keysLine lists the keys that work now. It is always narrower than the frame.
func keysLine(h History) string {
	keys := ""
	if h.Game.Won() {
		keys = "p play on  "
	} else if !h.Game.Lost() {
		keys = "←↑↓→ move  "
	}
	if h.CanUndo() {
		keys += "u undo  "
	}
	return keys + "r restart  x exit"
}

// banner returns the banner of a game that is over.
func banner(g Game, w Window) string {
	face, text := failureFace, failureBanner
	if g.Won() {
		face, text = victoryFace, victoryBanner
	}
	if w.hasColumns(faceColumns) {
		return face + " " + text + " " + face
	}
	return text
}

// cut ends a line at the window's edge, counting a column for each character.
func (w Window) cut(line string) string {
	if w.Columns == 0 {
		return line
	}
	return fmt.Sprintf("%.*s", w.Columns, line)
}

// colourCodes returns what goes before and after each line of a tile's cell.
func (w Window) colourCodes(tile int) (colour, reset string) {
	if !w.Colour || tile == 0 {
		return "", ""
	}
	c := map[int]colours{
		2: blackOn(254), 4: blackOn(223), 8: blackOn(215), 16: blackOn(202),
		32: whiteOn(160), 64: whiteOn(125), 128: blackOn(177), 256: whiteOn(62),
		512: blackOn(75), 1024: blackOn(78), 2048: blackOn(220), 4096: whiteOn(28),
		8192: whiteOn(23), 16384: whiteOn(19), 32768: blackOn(201), 65536: whiteOn(94),
		131072: whiteOn(240),
	}[tile]
	return fmt.Sprintf(setColours, c.cell, c.text), resetColours
}

// colours are entries in the 256-colour table. Themes leave those from 16 up alone, so the contrast is the same
// on light and dark ones. The Linux console turns dark cells black, so those need white text.
type colours struct{ cell, text int }

func blackOn(cell int) colours { return colours{cell: cell, text: 16} }
func whiteOn(cell int) colours { return colours{cell: cell, text: 231} }
