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
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/term"
)

const help = `2048: slide the tiles, join equal ones, and reach 2048.

Usage: 2048 [-seed N] [-save FILE]
  -seed N      deal game N: the same keys then give the same game
  -save FILE   keep the game and best score in FILE; if it already holds
               a game, resume that one and ignore -seed

Keys, in either case and without Enter:
  arrows, w a s d, h j k l   move
  u                          undo a move or a restart
  p                          play on after victory
  r                          restart (press twice mid-game)
  x, q                       exit (press twice mid-game)
  Ctrl-C, Ctrl-D             exit at once
  Ctrl-L                     redraw

NO_COLOR=1 turns colour off. In a pipe, or with TERM=dumb, typed keys need
Enter, and it prints 20 plain lines at the start and after each key above
that does not exit: echo wasd | 2048 -seed 1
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
	s := session{
		history:  History{Game: NewGame(seed)},
		saveName: saveName,
		keyboard: keyboard{in: bufio.NewReader(in)},
		out:      out,
		window:   func() Window { return Window{} }, // a pipe, unless playFullScreen takes over
	}
	if err := s.resume(); err != nil {
		return fmt.Errorf("cannot use %q: %w", saveName, cause(err))
	}
	if term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		err = s.playFullScreen(in, out)
	} else {
		err = s.play() // Ctrl-C, kill or a closed output pipe ends this as it would any filter
	}
	if saveErr := s.save(); saveErr != nil {
		err = fmt.Errorf("cannot save to %q: %w", saveName, cause(saveErr))
	}
	_, printErr := io.WriteString(out, Closing(s.history, s.window()))
	return cmp.Or(err, printErr)
}

// The terminal and the loop

const (
	// The game takes the alternate screen (1049) and hides the cursor (25). It asks for marked pastes (2004) and
	// mouse reports (1000, 1006) only to skip them: otherwise a paste would come as keys, and the wheel as arrows.
	// On a terminal that cannot mark pastes, pasted text still comes as keys.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1000h\x1b[?1006h"
	leaveScreen = "\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?25h\x1b[?1049l"

	// sigwinch tells of a resize. It goes by number, since the name does not compile for Windows.
	// Windows never sends it, so there a resize shows only at the next key.
	sigwinch = syscall.Signal(28)
)

// A session is one run of the program.
type session struct {
	history          History
	question         string // asked by the last key, if any
	saveName         string // "" if the game is not saved
	saved            Game   // what was last written, unless a write has failed since
	keyboard         keyboard
	out              io.Writer
	window           func() Window  // measures it afresh
	resized, stopped chan os.Signal // nil in a pipe
}

// playFullScreen takes over the terminal, plays, and gives it back as it was.
func (s *session) playFullScreen(in, out *os.File) error {
	awaitForeground(in)

	// Signals are caught before anything changes, since an uncaught one would skip the restores.
	s.resized, s.stopped = make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(s.resized, sigwinch)
	signal.Notify(s.stopped, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	inFd, outFd := int(in.Fd()), int(out.Fd())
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

// awaitForeground holds a game started in the background until fg plays it or kill %1 ends it.
//
// A background job is stopped when it first sets the terminal's mode. If Go made that call, it would retry it
// when kill wakes the job, and often be stopped again before it could end. So stty makes the call instead.
//
// This helps only where kill wakes the job, as kill %1 does in bash and zsh. After kill PID, or in dash,
// the job stays stopped. On a system without /bin/stty, ending it can take kill -9.
func awaitForeground(terminal *os.File) {
	if runtime.GOOS == "windows" {
		return // it has no such jobs, and any user may put a program at stty's path
	}
	stty := exec.Command("/bin/stty", "cread") // on already, so nothing changes
	stty.Stdin = terminal
	stty.Run() // the game plays without it
}

// play saves, shows the game, takes a key and acts, until the player leaves or the input ends.
// On Windows, Go reads Ctrl-Z from a console as the end of the input, so that key exits too.
func (s *session) play() error {
	for {
		note := s.question
		if err := s.save(); err != nil && note == "" {
			note = "Not saved: " + cause(err).Error()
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

// prompt draws the screen, and again at each resize, until a key comes. A read cannot be interrupted,
// so a goroutine reads while prompt waits for signals too. It starts one for each key, since a lasting
// reader would read on after the key that exits, and could swallow what is typed for the shell.
// What arrives in one burst with the exit key is still lost, since it is read into the buffer with that key.
func (s *session) prompt(note string) (Key, error) {
	var key Key
	var readErr error
	done := make(chan struct{})
	go func() {
		key, readErr = s.keyboard.readKey()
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

// questions holds what a key asks mid-game before it acts, for the keys that
// would end the game and lie near the move keys.
var questions = map[Key]string{
	keyRestart: "Press r again to restart",
	keyExit:    "Press x again to exit",
}

// act does what a key stands for, or puts its question first, and reports whether to exit.
func (s *session) act(key Key) (exit bool) {
	question := questions[key]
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
	keyPasteStart // the terminal's marks around pasted text, which readKey keeps to itself
	keyPasteEnd
)

const (
	ctrlC = '\x03'
	ctrlD = '\x04'
	ctrlL = '\x0c'
	esc   = '\x1b'

	maxKeptBytes = 30 // of a run of bytes, which may never end; far more than any key needs
)

// byteKeys holds the keys that come as one byte.
var byteKeys = [256]Key{
	'w': keyUp, 'W': keyUp, 'k': keyUp, 'K': keyUp,
	'a': keyLeft, 'A': keyLeft, 'h': keyLeft, 'H': keyLeft,
	's': keyDown, 'S': keyDown, 'j': keyDown, 'J': keyDown,
	'd': keyRight, 'D': keyRight, 'l': keyRight, 'L': keyRight,
	'u': keyUndo, 'U': keyUndo,
	'p': keyPlayOn, 'P': keyPlayOn,
	'r': keyRestart, 'R': keyRestart,
	'x': keyExit, 'X': keyExit, 'q': keyExit, 'Q': keyExit,
	ctrlC: keyExitNow, ctrlD: keyExitNow,
	ctrlL: keyRedraw,
}

// arrowKeys holds the arrows, by the last character of their sequences.
var arrowKeys = map[string]Key{"A": keyUp, "B": keyDown, "C": keyRight, "D": keyLeft}

// pasteMarks holds the marks around pasted text, by what follows their Esc.
var pasteMarks = map[string]Key{"[200~": keyPasteStart, "[201~": keyPasteEnd}

// A keyboard reads keys from what a terminal sends: for each event one byte, or a sequence that starts with Esc.
type keyboard struct {
	in  io.ByteScanner
	err error // what ended the input; kept, since a terminal reports its end only once
}

// readKey returns the next typed key that the game knows, and skips all else.
func (k *keyboard) readKey() (Key, error) {
	pasting := false
	for k.err == nil {
		switch key := k.readEvent(); {
		case key == keyExitNow: // even in a paste, which may never end
			return key, nil
		case key == keyPasteStart:
			pasting = true
		case key == keyPasteEnd:
			pasting = false
		case key != keyNone && !pasting:
			return key, nil
		}
	}
	return keyNone, k.err
}

// readEvent takes one byte or one whole sequence, and returns its key, if any. A
// byte below space cuts a sequence short, and is left to be the next event.
func (k *keyboard) readEvent() Key {
	first, ok := k.next()
	if !ok {
		return keyNone
	}
	if first != esc {
		return byteKeys[first]
	}

	kind := k.take(oneOf('[', 'O', ']', 'P', '_'))
	if kind == "[" {
		kind += k.take(oneOf('[', 'M'))
	}
	switch kind {
	case "[", "O": // a key or a report
		parameters := k.takeAll(isParameter)
		last := k.take(isText)
		return sequenceKey(kind, parameters, last)
	case "[[": // the Linux console's F1 to F5
		k.take(isText)
	case "[M": // an old-style mouse report: button, column and row
		for range 3 {
			k.take(isMouseByte)
		}
	case "]", "P", "_": // a reply to another program's question, such as tmux's about the colours
		if k.take(startsReply) != "" {
			k.takeAll(isText)
		}
	default: // Esc alone, so Alt with a letter is that letter, except for capital O and P, which start sequences
	}
	return keyNone
}

// sequenceKey returns the key that a sequence spells, if any.
func sequenceKey(kind, parameters, last string) Key {
	if mark, ok := pasteMarks[kind+parameters+last]; ok {
		return mark
	}
	if strings.Trim(parameters, "0123456789;") == "" { // any modifier passes, such as Ctrl in ESC [ 1 ; 5 A
		return arrowKeys[last]
	}
	return keyNone
}

// next takes the next byte, unless the input has ended.
func (k *keyboard) next() (b byte, ok bool) {
	if k.err == nil {
		b, k.err = k.in.ReadByte()
	}
	return b, k.err == nil
}

// take takes the next byte if it fits, and returns what it took.
func (k *keyboard) take(fits func(byte) bool) string {
	b, ok := k.next()
	if !ok {
		return ""
	}
	if !fits(b) {
		k.in.UnreadByte()
		return ""
	}
	return string([]byte{b})
}

// takeAll takes bytes for as long as they fit, and returns the first maxKeptBytes of them.
func (k *keyboard) takeAll(fits func(byte) bool) (kept string) {
	for {
		taken := k.take(fits)
		if taken == "" {
			return kept
		}
		if len(kept) < maxKeptBytes {
			kept += taken
		}
	}
}

// oneOf returns a test for the given bytes.
func oneOf(set ...byte) func(byte) bool {
	return func(b byte) bool { return slices.Contains(set, b) }
}

// isText accepts every byte from space up, so DEL is the only ASCII control character that it lets through.
func isText(b byte) bool { return b >= ' ' }

// isParameter accepts the bytes from space to ?, except the $ that ends some of rxvt's keys.
// The letters, @ and ~ lie above that range, so they end a sequence, as ~ must in the paste marks.
func isParameter(b byte) bool { return ' ' <= b && b <= '?' && b != '$' }

// isMouseByte also accepts 0, which stands for a place too far out to encode.
func isMouseByte(b byte) bool { return isText(b) || b == 0 }

// startsReply tells a reply from a key typed after Alt-], Alt-P or Alt-_, by the first byte of the reply's text:
//
//	digit  a colour, a setting or another numbered reply
//	>      the terminal's name and version
//	!      the terminal's unit ID
//	@      kitty's remote control
//	G      kitty's graphics
//
// Any other byte counts as typed. That leaves out xterm's title replies, since they start with l or L, which are keys.
var startsReply = oneOf('0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '>', '!', '@', 'G')

// The save file

const maxSaveBytes = 64 << 10

// resume takes up the game in the save file, if there is one. It then saves, so
// that a place that cannot be written is refused before play begins.
func (s *session) resume() error {
	if s.saveName == "" {
		return nil
	}
	found, err := loadOrCreate(s.saveName)
	if err != nil {
		return err
	}
	if found.Game != (Game{}) {
		s.history = found
	}
	return s.save()
}

// save brings the save file up to date, if there is one. An editor or another game may have changed
// it, so it is loaded first: one that does not load is left alone, and a higher best score is taken up.
// There is no lock, so two games that save in the same instant can lose the higher best score.
func (s *session) save() error {
	if s.saveName == "" || s.history.Game == s.saved {
		return nil
	}
	s.saved = Game{} // if this try fails, every later call tries again
	found, err := loadOrCreate(s.saveName)
	if err != nil {
		return err
	}
	s.history.Best = max(s.history.Best, found.Best)
	if err := replace(s.saveName, s.history.Encode()); err != nil {
		return err
	}
	s.saved = s.history.Game
	return nil
}

// loadOrCreate returns what the named file holds. It creates a missing one blank,
// which gives replace a file to find, with the user's usual mode.
func loadOrCreate(name string) (History, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return History{}, errors.New("not a regular file")
	}
	// A rename would replace even a read-only file, so this asks to write to it too.
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return History{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSaveBytes+1))
	if err != nil {
		return History{}, err
	}
	if len(text) > maxSaveBytes {
		return History{}, errors.New("over 64 KiB, too large for a saved game")
	}
	return Decode(text)
}

// replace gives an existing file a new text, and keeps its mode. It writes beside the file and
// then renames, so that a kill or a full disk leaves the old text or the new, and never part of one.
//
// That way of writing has its limits:
//   - A kill before the rename leaves a .2048-* file behind, which is safe to delete.
//   - The new file belongs to whoever plays, so after a game as root it belongs to root.
//   - A file that is mounted on its own, as in a container, cannot be replaced. Mounting its folder works.
//   - On Windows, a virus scanner can hold the file for a moment. The save then fails, even the one at the start.
func replace(name, text string) error {
	path, err := filepath.EvalSymlinks(name) // so that a link stays a link
	if err != nil {
		path = name // a path through a Windows junction cannot be resolved, yet works
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	// The path can still be a link if EvalSymlinks failed above, and the rename would put a plain file in its place.
	if info.Mode().Type() == os.ModeSymlink {
		return errors.New("a link that cannot be followed: name the file itself")
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".2048-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) // already gone, if all went well

	temp.Chmod(info.Mode()) // a disk that has no modes may refuse, and can still save
	_, writeErr := temp.WriteString(text)
	syncErr := temp.Sync()
	closeErr := temp.Close()
	if err := cmp.Or(writeErr, syncErr, closeErr); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// cause strips a file error of its call and path, which mean nothing to a player.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
