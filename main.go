// This file is the outside world: flags, the terminal, the loop, keys and the save file.

// 2048 is the sliding-tile game, played in a terminal.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/term"
)

const help = `2048: slide the tiles, join equal ones, and reach 2048.

Usage: 2048 [-seed N] [-save FILE]
  -seed N      deal game N: the same keys then give the same game
  -save FILE   resume from FILE, and keep the game and best score there

Keys, in either case and without Enter:
  arrows, w a s d, h j k l   move
  u                          undo a move or a restart
  p                          play on after victory
  r                          restart (press twice mid-game)
  x, q                       exit (press twice mid-game)
  Ctrl-C, Ctrl-D             exit at once
  Ctrl-L                     redraw

NO_COLOR=1 turns colour off. In a pipe it prints 20 plain lines at the start
and after each key: echo wasd | 2048 -seed 1
`

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run is the whole program. It returns the exit status.
func run(args []string, in, out *os.File, stderr io.Writer) int {
	seed, saveName, err := parseFlags(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(out, help)
	case err != nil:
		fmt.Fprintf(stderr, "2048: %v\nRun with -h for help.\n", err)
		return 2
	default:
		err = runGame(seed, saveName, in, out)
	}
	if err != nil {
		fmt.Fprintln(stderr, "2048:", err)
		return 1
	}
	return 0
}

func parseFlags(args []string) (seed uint64, saveName string, err error) {
	seed = rand.Uint64N(1e9) // short enough to pass on
	flags := flag.NewFlagSet("2048", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("seed", "", func(text string) (err error) { // flags.Uint64 would read 010 as 8
		seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return errors.New("want a whole number from 0 to 18446744073709551615")
		}
		return nil
	})
	flags.Func("save", "", func(text string) error {
		if text == "" {
			return errors.New("want a file name")
		}
		saveName = text
		return nil
	})
	err = flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return seed, saveName, err
}

func runGame(seed uint64, saveName string, in, out *os.File) (err error) {
	s := session{history: History{Game: NewGame(seed)}, in: bufio.NewReader(in), out: out, window: Pipe}
	if saveName != "" {
		if err := s.file.open(saveName, &s.history); err != nil {
			return fmt.Errorf("cannot use %q: %w", saveName, cause(err))
		}
	}
	inFd, outFd := int(in.Fd()), int(out.Fd())
	if term.IsTerminal(inFd) && term.IsTerminal(outFd) && os.Getenv("TERM") != "dumb" {
		err = s.playFullScreen(inFd, outFd)
	} else {
		err = s.play()
	}
	if saveErr := s.file.keep(&s.history); saveErr != nil {
		err = fmt.Errorf("cannot save to %q: %w", saveName, saveErr)
	}
	_, printErr := io.WriteString(out, Closing(s.history, s.window()))
	return cmp.Or(err, printErr)
}

// The terminal and the loop

const (
	// The game takes the alternate screen (1049) and hides the cursor (25). It asks for marked pastes (2004) and
	// mouse reports (1000, 1006) only to skip them: otherwise a paste would come as keys, and the wheel as arrows.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1000h\x1b[?1006h"
	leaveScreen = "\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?25h\x1b[?1049l"

	sigwinch = syscall.Signal(28) // by number, since the name does not compile for Windows
)

// A session is one run of the program.
type session struct {
	history          History
	question         string // asked by the last key, if any
	file             saveFile
	in               io.ByteReader
	out              io.Writer
	window           func() Window  // measures it afresh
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

	s.window = func() Window {
		columns, rows, _ := term.GetSize(outFd) // 0×0 if the terminal cannot tell
		return Window{FullScreen: true, Colour: os.Getenv("NO_COLOR") == "", Columns: columns, Rows: rows}
	}
	// The newlines are for terminals with no alternate screen, such as GNU screen. They scroll the shell's text
	// out of the game's way, and start a line for what follows it. If this write fails, so does the first screen.
	io.WriteString(s.out, enterScreen+strings.Repeat("\n", s.window().Rows))
	defer io.WriteString(s.out, "\r\n"+leaveScreen)

	return s.play()
}

// play saves, shows the game, takes a key and acts, until the player leaves or the input ends.
func (s *session) play() error {
	for {
		note := s.question
		if err := s.file.keep(&s.history); err != nil && note == "" {
			note = "Not saved: " + err.Error()
		}
		key, err := s.prompt(note)
		switch {
		case err == io.EOF || key == keyExitNow:
			return nil
		case err != nil:
			return err
		case s.window().TooSmall(): // measured now, since it may have grown as the key came
			continue
		}
		if exit := s.act(key); exit {
			return nil
		}
	}
}

// prompt draws the screen, and again at each resize, until a key comes. The key
// is read aside, so that a signal need not wait for one.
func (s *session) prompt(note string) (Key, error) {
	var key Key
	var readErr error
	done := make(chan struct{})
	go func() {
		key, readErr = readKey(s.in)
		close(done)
	}()
	for {
		if _, err := io.WriteString(s.out, Render(s.history, note, s.window())); err != nil {
			return keyNone, err
		}
		select {
		case <-done:
			return key, readErr
		case sig := <-s.stopped:
			return keyNone, fmt.Errorf("stopped by a signal: %v", sig)
		case <-s.resized:
		}
	}
}

// act does what a key asks, and reports whether that is to exit. Restart and
// exit lie near the move keys, so mid-game their first press only asks.
func (s *session) act(key Key) (exit bool) {
	question := map[Key]string{keyRestart: "Press r again to restart", keyExit: "Press x again to exit"}[key]
	if question != "" && question != s.question && s.history.Game.UnderWay() {
		s.question = question
		return false
	}
	s.question = ""
	switch key {
	case keyLeft:
		s.history.Play(Grid.MoveLeft)
	case keyDown:
		s.history.Play(Grid.MoveDown)
	case keyRight:
		s.history.Play(Grid.MoveRight)
	case keyUp:
		s.history.Play(Grid.MoveUp)
	case keyUndo:
		s.history.Undo()
	case keyPlayOn:
		s.history.PlayOn()
	case keyRestart:
		s.history.Restart()
	}
	return key == keyExit
}

// Keys

// A Key is what the player asks for, whichever bytes said so.
type Key byte

const (
	keyNone Key = iota
	keyUp
	keyDown
	keyRight
	keyLeft
	keyUndo
	keyPlayOn
	keyRestart
	keyExit
	keyExitNow
	keyRedraw
)

// A code is what the terminal sends for one event: a byte, or an escape sequence.
const (
	ctrlC, ctrlD, ctrlL, esc = '\x03', '\x04', '\x0c', '\x1b'
	pasteStart, pasteEnd     = "\x1b[200~", "\x1b[201~"
	oldMouseReport           = "\x1b[M" // and three more bytes, which can be any letters
	maxCodeBytes             = 32       // a longer code keeps only its start and its latest byte
)

// readKey returns the next typed key that the game knows, and skips all else.
// Ctrl-C and Ctrl-D count even in a paste, which may never end.
func readKey(in io.ByteReader) (Key, error) {
	code, pasting := "", false
	for {
		b, err := in.ReadByte()
		if err != nil {
			return keyNone, err
		}
		if !continues(code, b) {
			code = ""
		}
		code = code[:min(len(code), maxCodeBytes)] + string([]byte{b})
		key := keyOf(code)
		switch {
		case code == pasteStart:
			pasting = true
		case code == pasteEnd:
			pasting = false
		case key == keyExitNow, key != keyNone && !pasting:
			return key, nil
		}
	}
}

// continues reports whether b belongs to the code before it. A control character starts a code of its own.
func continues(code string, b byte) bool {
	switch {
	case strings.HasPrefix(code, oldMouseReport):
		return len(code) < len(oldMouseReport)+3 && (b >= ' ' || b == 0) // 0 is a place too far out to encode
	case len(code) < 2:
		return code == string(esc) && (b == '[' || b == 'O')
	case len(code) == 2, code[2:] == "[": // the Linux console's F1 is ESC [ [ A
		return b >= ' '
	}
	last := code[len(code)-1]
	return b >= ' ' && last < '@' && last != '$' // digits and punctuation go on, but rxvt ends with $
}

// keyOf returns the key that a code spells, if any.
func keyOf(code string) Key {
	if len(code) > 2 {
		arrow := strings.TrimLeft(code[2:], "0123456789;") // Shift or Ctrl, as in ESC [ 1 ; 5 A
		return map[string]Key{"A": keyUp, "B": keyDown, "C": keyRight, "D": keyLeft}[arrow]
	}
	return [256]Key{
		'w': keyUp, 'a': keyLeft, 's': keyDown, 'd': keyRight,
		'k': keyUp, 'h': keyLeft, 'j': keyDown, 'l': keyRight,
		'u': keyUndo, 'p': keyPlayOn, 'r': keyRestart, 'x': keyExit, 'q': keyExit,
		ctrlC: keyExitNow, ctrlD: keyExitNow, ctrlL: keyRedraw,
	}[strings.ToLower(code)[0]]
}

// The save file

const maxSaveBytes = 64 << 10

// A saveFile keeps a game between runs. The zero saveFile keeps nothing.
type saveFile struct {
	path  string // with links followed, so that a link stays a link
	mode  os.FileMode
	holds Game // what was last written, unless a write has failed since
}

// open resumes h from the named file, unless that is missing or blank. It then
// saves, so that a place that cannot be written is refused before play begins.
func (f *saveFile) open(name string, h *History) error {
	// A rename would replace even a read-only file, so this asks to write to it too.
	if err := load(name, os.O_RDWR|os.O_CREATE, h); err != nil {
		return err
	}
	info, statErr := os.Stat(name)
	path, linkErr := filepath.EvalSymlinks(name)
	if err := cmp.Or(statErr, linkErr); err != nil {
		return err
	}
	f.path, f.mode = path, info.Mode()
	return f.keep(h)
}

// keep brings the file up to date. Another game may share it, so h first takes up a higher best score from it.
func (f *saveFile) keep(h *History) error {
	if f.path == "" || f.holds == h.Game {
		return nil
	}
	var saved History
	load(f.path, os.O_RDONLY, &saved) // a file that cannot be read has no best score to keep
	h.Best = max(h.Best, saved.Best)

	if err := f.replace(h.Encode()); err != nil {
		f.holds = Game{}
		return cause(err)
	}
	f.holds = h.Game
	return nil
}

// replace writes beside the file and then renames, so that a kill or a full
// disk leaves the old text or the new, and never part of one.
func (f *saveFile) replace(text string) error {
	temp, err := os.CreateTemp(filepath.Dir(f.path), ".2048-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) // already gone, if all went well

	temp.Chmod(f.mode) // a disk that has no modes may refuse, and can still save
	_, writeErr := temp.WriteString(text)
	syncErr := temp.Sync()
	closeErr := temp.Close()
	if err := cmp.Or(writeErr, syncErr, closeErr); err != nil {
		return err
	}
	return os.Rename(temp.Name(), f.path)
}

// load sets h from the named file, which it opens with the given os.O_ flags.
func load(name string, flags int, h *History) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	file, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSaveBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxSaveBytes {
		return errors.New("over 64 KiB, too large for a saved game")
	}
	return h.Decode(text)
}

// cause strips a file error of its call and path, which mean nothing to a player.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
