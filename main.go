// 2048 is the sliding-tile game, played in a terminal.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

const help = `2048: slide the tiles, join equal ones, and reach 2048.

Usage: 2048

Keys, in either case and without Enter:
  arrows                 move
  r                      restart (press twice mid-game)
  x, q                   exit (press twice mid-game)
  Ctrl-C, Ctrl-D         exit at once
  Ctrl-L                 redraw

In a pipe it prints 20 plain lines at the start and after each key.
`

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole program. It returns the exit status.
func run(args []string, in, out *os.File, stderr io.Writer) int {
	err := parseFlags(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(out, help)
	case err != nil:
		fmt.Fprintf(stderr, "2048: %v\nRun with -h for help.\n", err)
		return 2
	default:
		err = runGame(rand.Uint64N(1e9), in, out)
	}
	if err != nil {
		fmt.Fprintln(stderr, "2048:", err)
		return 1
	}
	return 0
}

func parseFlags(args []string) error {
	flags := flag.NewFlagSet("2048", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return err
}

func runGame(seed uint64, in, out *os.File) error {
	s := session{in: bufio.NewReader(in), out: out}
	s.Game = NewGame(seed)
	var playErr error
	inFd, outFd := int(in.Fd()), int(out.Fd())
	if term.IsTerminal(inFd) && term.IsTerminal(outFd) && os.Getenv("TERM") != "dumb" {
		playErr = s.playFullScreen(inFd, outFd)
	} else {
		playErr = s.play(func() Window { return Window{} })
	}
	_, printErr := io.WriteString(out, ClosingLine(s.History))
	return cmp.Or(playErr, printErr)
}

// The terminal and the loop

const (
	enterScreen = "\x1b[?1049h\x1b[?25l" // alternate screen, cursor hidden
	leaveScreen = "\x1b[?25h\x1b[?1049l"

	sigwinch = syscall.Signal(28) // by number, since the name does not compile for Windows
)

// A session is one run of the program.
type session struct {
	View
	in               io.ByteScanner
	out              io.Writer
	resized, stopped chan os.Signal // nil in a pipe
}

// playFullScreen takes over the terminal, plays, and gives it back as it was.
func (s *session) playFullScreen(inFd, outFd int) error {
	// Signals are caught first, since an uncaught one would skip the restores.
	s.resized, s.stopped = make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(s.resized, sigwinch)
	signal.Notify(s.stopped, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	lineMode, err := term.MakeRaw(inFd)
	if err != nil {
		return fmt.Errorf("cannot set up the terminal: %w", err)
	}
	defer term.Restore(inFd, lineMode)

	io.WriteString(s.out, enterScreen) // if this fails, so does the first screen
	defer io.WriteString(s.out, leaveScreen)

	return s.play(func() Window {
		columns, rows, _ := term.GetSize(outFd) // 0×0 if the terminal cannot tell
		return Window{FullScreen: true, Columns: columns, Rows: rows}
	})
}

// play draws a screen and takes a key, until the player leaves or the input ends.
func (s *session) play(measure func() Window) error {
	var screen bytes.Buffer
	var next chan input // nil unless a key is being read
	for {
		window := measure()
		Render(&screen, s.View, window)
		if _, err := screen.WriteTo(s.out); err != nil {
			return err
		}
		if next == nil {
			next = readInBackground(s.in)
		}
		select {
		case <-s.resized:
		case sig := <-s.stopped:
			return fmt.Errorf("stopped by a signal: %v", sig)
		case in := <-next:
			next = nil
			if in.err != nil && in.err != io.EOF {
				return in.err
			}
			if in.err == io.EOF || in.key == keyExitNow || !window.TooSmall() && s.act(in.key) {
				return nil
			}
		}
	}
}

// act does what a key asks, and reports whether that is to exit.
func (s *session) act(key Key) (exit bool) {
	asked := s.Question
	s.Question = ""
	switch key {
	case keyLeft:
		s.Play(Grid.MoveLeft)
	case keyDown:
		s.Play(Grid.MoveDown)
	case keyRight:
		s.Play(Grid.MoveRight)
	case keyUp:
		s.Play(Grid.MoveUp)
	case keyRestart:
		if s.confirm(askRestart, asked) {
			s.Restart()
		}
	case keyExit:
		return s.confirm(askExit, asked)
	}
	return false
}

// confirm reports whether a key that ends the game may act. Mid-game it may
// only if its question was just asked; otherwise confirm asks it.
func (s *session) confirm(question, asked Question) bool {
	if question == asked || s.Game.Moves == 0 || s.Game.Won() || s.Game.Lost() {
		return true
	}
	s.Question = question
	return false
}

// Keys

// A Key is what the player asks for, whichever bytes said so.
type Key int

const (
	keyNone Key = iota
	keyUp       // the arrows, in the order of their final letters A to D
	keyDown
	keyRight
	keyLeft
	keyRestart
	keyExit
	keyExitNow
	keyRedraw
)

const (
	ctrlC = 0x03
	ctrlD = 0x04
	ctrlL = 0x0c
	esc   = 0x1b
)

// An input is a key, or the reason why none came.
type input struct {
	key Key
	err error
}

// readInBackground reads one key, so that a signal need not wait for it. A reader
// that went on to the next key would make each screen wait for a second thread.
func readInBackground(in io.ByteScanner) chan input {
	next := make(chan input, 1)
	go func() {
		key, err := readKey(in)
		next <- input{key, err}
	}()
	return next
}

// readKey returns the next key that the game knows, and skips all others.
func readKey(in io.ByteScanner) (Key, error) {
	afterEsc := false
	for {
		b, err := in.ReadByte()
		key := plainKey(b)
		if afterEsc && (b == '[' || b == 'O') {
			key, err = readSequence(in)
		}
		if key != keyNone || err != nil {
			return key, err
		}
		afterEsc = b == esc
	}
}

func plainKey(b byte) Key {
	switch b {
	case 'r', 'R':
		return keyRestart
	case 'x', 'X', 'q', 'Q':
		return keyExit
	case ctrlC, ctrlD:
		return keyExitNow
	case ctrlL:
		return keyRedraw
	}
	return keyNone
}

// readSequence consumes what follows ESC [ or ESC O, and returns the arrow that
// it spells, if any. It keeps no bytes, so an endless sequence takes no memory.
func readSequence(in io.ByteScanner) (Key, error) {
	mayBeArrow := true
	for first := true; ; first = false {
		b, err := in.ReadByte()
		switch {
		case err != nil:
			return keyNone, err
		case b < ' ': // a control character ends the sequence and counts
			return keyNone, in.UnreadByte()
		case '0' <= b && b <= '9' || b == ';': // Shift or Ctrl, as in ESC [ 1 ; 5 A
		case b == '[' && first: // the Linux console's F1 is ESC [ [ A
			mayBeArrow = false
		case b < '@' && b != '$': // punctuation goes on, but rxvt ends with $
			mayBeArrow = false
		case 'A' <= b && b <= 'D' && mayBeArrow:
			return keyUp + Key(b-'A'), nil
		default:
			return keyNone, nil
		}
	}
}
