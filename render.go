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
	tallRows            = 20 // what a screen with the tall frame needs
	faceColumns         = 48 // what a banner needs to keep its faces

	cursorHome   = "\x1b[H"
	eraseLine    = "\x1b[K"
	eraseBelow   = "\x1b[J"
	setColours   = "\x1b[48;5;%d;38;5;%d;22m" // background, text, then normal intensity (22)
	resetColours = "\x1b[m"
)

// A Window is where screens go. The zero Window is a pipe: no escape codes, and no edge.
type Window struct {
	FullScreen, Colour bool
	Columns, Rows      int // 0 if unknown, which counts as large enough
}

func (w Window) hasColumns(n int) bool { return w.Columns == 0 || w.Columns >= n }
func (w Window) hasRows(n int) bool    { return w.Rows == 0 || w.Rows >= n }

// TooSmall reports whether the window has no room for the game.
func (w Window) TooSmall() bool { return !w.hasColumns(minColumns) || !w.hasRows(minRows) }

// Render returns the text of one screen. The note goes on the message line,
// unless a banner is there: a banner hides even a note that the game is not saved.
func Render(h History, note string, w Window) string {
	if w.TooSmall() {
		return w.screen(fmt.Sprintf("Needs %d×%d, Ctrl-C exits", minColumns, minRows))
	}
	height := compact
	if w.hasRows(tallRows) {
		height = tall
	}
	figures := fmt.Sprintf("Score %d  Best %d  Moves %d", h.Game.Score, h.Best, h.Game.Moves)
	message := w.cut(note)
	if h.Game.Over() {
		message = banner(h.Game, w)
	}
	lines := frame(h.Game, w, height)
	lines = append(lines, w.cut(figures), message, keysLine(h))
	return w.screen(lines...)
}

// screen returns the text that shows lines in the window.
func (w Window) screen(lines ...string) string {
	if !w.FullScreen {
		return strings.Join(lines, "\n") + "\n"
	}
	// The screen is cleared line by line, since some terminals copy it to their history when it is cleared whole.
	// Raw mode adds no \r, and a last newline would scroll a window that is just full.
	return cursorHome + eraseLine + strings.Join(lines, "\r\n"+eraseLine) + eraseBelow
}

// Closing returns what stays on the shell's screen: one line. If a full-screen game is over,
// and the window is wide enough for the frame, the compact frame and the banner go above that line.
func Closing(h History, w Window) string {
	line := fmt.Sprintf("Score %d, best %d, seed %d\n", h.Game.Score, h.Best, h.Game.Seed)
	if !w.FullScreen || !h.Game.Over() || !w.hasColumns(minColumns) {
		return line
	}
	lines := frame(h.Game, w, compact)
	lines = append(lines, banner(h.Game, w), line)
	return strings.Join(lines, "\n")
}

// A frameHeight says whether the frame pads its numbers.
type frameHeight int

const (
	compact frameHeight = iota
	tall                // a blank line above and below each row of numbers
)

// borders holds the line above each row of the grid.
var borders = [size]string{frameTop, frameMiddle, frameMiddle, frameMiddle}

// frame returns the lines that draw a game's grid.
func frame(g Game, w Window, height frameHeight) []string {
	var lines []string
	for r, row := range g.Grid {
		numbers, padding := frameSide, frameSide
		for c, tile := range row {
			number := ""
			if tile != 0 {
				number = fmt.Sprint(tile)
			}
			if w.FullScreen && g.Dealt[r][c] {
				number = "+" + number
			}
			colour, reset := w.colourCodes(tile)
			numbers += colour + fmt.Sprintf("%6s  ", number) + reset + frameSide
			padding += colour + blankCell + reset + frameSide
		}
		if height == tall {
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
	c := tileColours[tile]
	return fmt.Sprintf(setColours, c.cell, c.text), resetColours
}

// colours are entries in the 256-colour table. None is below 24, since popular themes redefine those, and often
// make 16 orange instead of black. The Linux console turns some cells black or blue, so those need white text.
type colours struct{ cell, text int }

// The Linux console draws entry 232 as bold black, an unreadable grey, so setColours ends with normal intensity.
const black, white = 232, 231

// tileColours gives each tile colours of its own. Only the winning tile is gold.
var tileColours = map[int]colours{
	2:      {cell: 254, text: black},
	4:      {cell: 223, text: black},
	8:      {cell: 215, text: black},
	16:     {cell: 202, text: black},
	32:     {cell: 160, text: white},
	64:     {cell: 125, text: white},
	128:    {cell: 177, text: black},
	256:    {cell: 62, text: white},
	512:    {cell: 81, text: black},
	1024:   {cell: 78, text: black},
	2048:   {cell: 220, text: black},
	4096:   {cell: 28, text: white},
	8192:   {cell: 24, text: white},
	16384:  {cell: 56, text: white},
	32768:  {cell: 201, text: black},
	65536:  {cell: 94, text: white},
	131072: {cell: 240, text: white},
}
