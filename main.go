// 2048 is the sliding-tile game, played in a terminal.
package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"golang.org/x/term"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l" // alternate screen, cursor hidden
	leaveScreen = "\x1b[?25h\x1b[?1049l"

	ctrlC = 0x03
	esc   = 0x1b
)

func main() {
	h := History{Game: NewGame(rand.Uint64N(1e9))}
	if err := playFullScreen(&h); err != nil {
		fmt.Fprintln(os.Stderr, "2048:", err)
		os.Exit(1)
	}
	fmt.Print(ClosingLine(h))
}

func playFullScreen(h *History) error {
	input := int(os.Stdin.Fd())
	lineMode, err := term.MakeRaw(input)
	if err != nil {
		return fmt.Errorf("cannot set up the terminal: %w", err)
	}
	defer term.Restore(input, lineMode)
	fmt.Print(enterScreen)
	defer fmt.Print(leaveScreen)
	return play(h, os.Stdin, os.Stdout)
}

// play draws a screen and takes a key, until the player leaves.
func play(h *History, in io.Reader, out io.Writer) error {
	input := bufio.NewReader(in)
	for {
		if _, err := io.WriteString(out, Render(*h)); err != nil {
			return err
		}
		key, err := readKey(input)
		if err != nil {
			return err
		}
		over := h.Game.Won() || h.Game.Lost()
		switch {
		case key == keyLeft:
			h.Play(Grid.MoveLeft)
		case key == keyDown:
			h.Play(Grid.MoveDown)
		case key == keyRight:
			h.Play(Grid.MoveRight)
		case key == keyUp:
			h.Play(Grid.MoveUp)
		case key == keyRestart && over:
			h.Restart()
		case key == keyExit && over, key == keyExitNow:
			return nil
		}
	}
}

// A Key is what the player asks for, whichever bytes said so.
type Key int

const (
	keyUp Key = iota // the arrows, in the order of their final letters A to D
	keyDown
	keyRight
	keyLeft
	keyRestart
	keyExit
	keyExitNow
)

// readKey returns the next key that the game knows.
func readKey(in io.ByteReader) (Key, error) {
	var beforeLast, last byte
	for {
		b, err := in.ReadByte()
		switch {
		case err != nil:
			return keyExitNow, err
		case beforeLast == esc && (last == '[' || last == 'O') && 'A' <= b && b <= 'D':
			return keyUp + Key(b-'A'), nil
		case b == 'r' || b == 'R':
			return keyRestart, nil
		case b == 'x' || b == 'X':
			return keyExit, nil
		case b == ctrlC:
			return keyExitNow, nil
		}
		beforeLast, last = last, b
	}
}
