package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
)

const (
	frameTop    = "┏┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┓"
	frameMiddle = "┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫"
	frameBottom = "┗┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┛"
	frameSide   = "┋"
	numberField = "      " // as wide as maxTile; a number stands at its right end

	victoryFace, victoryBanner = "(ﾉ´▽｀)ﾉ♪", "------ Game victory ------"
	failureFace, failureBanner = "(；´д｀)ゞ", "------ Game failure ------"

	askRestart Question = "Press r again to restart"
	askExit    Question = "Press x again to exit"

	minColumns, minRows = 40, 12
	paddedRows          = 20 // what the frame needs to keep its padding
	faceColumns         = 48 // what a banner needs to keep its faces

	clearScreen = "\x1b[H\x1b[2J"
)

// A Question asks the player to confirm a key.
type Question string

// A View is everything that a screen shows.
type View struct {
	History
	Question Question // "" if none is open
	SaveErr  error    // why the save file is behind the game, if it is
}

// A Window is where screens go. The zero Window is a pipe.
type Window struct {
	FullScreen, Colour bool
	Columns, Rows      int // 0 if unknown, which counts as large enough
}

func (w Window) has(columns, rows int) bool {
	return cmp.Or(w.Columns, columns) >= columns && cmp.Or(w.Rows, rows) >= rows
}

// TooSmall reports whether the window has no room for the game.
func (w Window) TooSmall() bool { return !w.has(minColumns, minRows) }

// cut ends a line at the window's edge. It counts a column for each character,
// which holds for all but the faces, and those are drawn only where they fit.
func (w Window) cut(line string) string {
	if characters := []rune(line); 0 < w.Columns && w.Columns < len(characters) {
		return string(characters[:w.Columns])
	}
	return line
}

// Render adds the text of one screen to a buffer. The caller can use the buffer
// again, so that a screen need not wait for fresh memory.
func Render(screen *bytes.Buffer, v View, w Window) {
	start, newline, end := "", "\n", "\n"
	if w.FullScreen {
		// Raw mode adds no \r, and a last newline would scroll a window that is just full.
		start, newline, end = clearScreen, "\r\n", ""
	}
	screen.WriteString(start)
	if w.TooSmall() {
		fmt.Fprintf(screen, "Needs %d×%d, Ctrl-C exits", minColumns, minRows)
		return
	}
	drawFrame(screen, v.Game.Grid, w, newline)
	figures := "Score " + strconv.Itoa(v.Game.Score) + "  Best " + strconv.Itoa(v.Best) + "  Moves " + strconv.Itoa(v.Game.Moves)
	write(screen, w.cut(figures), newline, w.cut(message(v, w)), newline, keysLine(v), end)
}

// ClosingLine returns what stays on the shell's screen after a game.
func ClosingLine(h History) string {
	return fmt.Sprintf("Score %d, best %d, seed %d\n", h.Game.Score, h.Best, h.Game.Seed)
}

func drawFrame(screen *bytes.Buffer, grid Grid, w Window, newline string) {
	border := frameTop
	for _, row := range grid {
		write(screen, border, newline)
		lines := [][size]int{row}
		if w.has(minColumns, paddedRows) {
			lines = [][size]int{{}, row, {}}
		}
		for _, numbers := range lines {
			for c, tile := range row {
				drawCell(screen, tile, numbers[c], w)
			}
			write(screen, frameSide, newline)
		}
		border = frameMiddle
	}
	write(screen, frameBottom, newline)
}

// drawCell draws one line of a tile's cell, with the number on it unless that is 0.
func drawCell(screen *bytes.Buffer, tile, number int, w Window) {
	digits := ""
	if number != 0 {
		digits = strconv.Itoa(number)
	}
	screen.WriteString(frameSide)
	reset := ""
	if w.Colour && tile != 0 {
		cell, text := colours(tile)
		write(screen, "\x1b[48;5;", strconv.Itoa(cell), ";38;5;", strconv.Itoa(text), "m") // background, then foreground
		reset = "\x1b[m"
	}
	write(screen, numberField[len(digits):], digits, "  ", reset)
}

// write adds texts to a screen. It does without fmt, which would take longer than the turn itself.
func write(screen *bytes.Buffer, texts ...string) {
	for _, text := range texts {
		screen.WriteString(text)
	}
}

// colours returns a tile's entries in the 256-colour table. Themes leave those
// from 16 up alone, so the contrast is the same on light and dark ones.
func colours(tile int) (cell, text int) {
	cells := [...]int{254, 223, 215, 202, 160, 125, 177, 62, 75, 78, 220, 28, 30, 19, 201, 94, 240}
	texts := [...]int{16, 16, 16, 16, 231, 231, 16, 231, 16, 16, 16, 231, 16, 231, 16, 231, 231}
	i := bits.TrailingZeros(uint(tile)) - 1 // 0 for a 2, 1 for a 4
	return cells[i], texts[i]
}

func message(v View, w Window) string {
	switch {
	case v.Question != "":
		return string(v.Question)
	case v.Game.Won():
		return banner(victoryFace, victoryBanner, w)
	case v.Game.Lost():
		return banner(failureFace, failureBanner, w)
	case v.SaveErr != nil:
		return "Not saved: " + v.SaveErr.Error()
	}
	return ""
}

func banner(face, text string, w Window) string {
	if w.has(faceColumns, minRows) {
		return face + " " + text + " " + face
	}
	return text
}

// keysLine lists the keys that work now. It always fits in minColumns.
func keysLine(v View) (keys string) {
	if v.Game.Won() {
		keys = "p play on  "
	} else if !v.Game.Lost() {
		keys = "←↑↓→ move  "
	}
	if v.CanUndo() {
		keys += "u undo  "
	}
	return keys + "r restart  x exit"
}
