package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

const (
	up    = "\x1b[A"
	down  = "\x1b[B"
	right = "\x1b[C"
	left  = "\x1b[D"

	letterKeys = "wasdhjklurpxqWASDHJKLURPXQ"

	pasteStart    = "\x1b[200~"
	pasteEnd      = "\x1b[201~"
	colourReplies = "\x1b]10;rgb:cccc/cccc/cccc\x1b\\\x1b]11;rgb:0c0c/0c0c/0c0c\x1b\\"
	oldClick      = "\x1b[M R*\x1b[M#R*"
	wheel         = "\x1b[<64;10;5M\x1b[<65;10;5M"

	// Boards that a move left takes to each banner.
	nearVictory = "1024 1024 8 16 / 2 4 32 64 / 4 8 2 4 / 2 4 8 2"
	nearFailure = ". 8 16 128 / 2 4 32 64 / 4 8 2 4 / 2 4 8 2"

	largest = "131072 65536 32768 16384 / 1024 2048 4096 8192 / 512 256 128 64 / 4 8 16 32"
)

// board reads rows parted by "/", top first, with "." for an empty cell.
// Rows left out are empty.
func board(text string) (g Grid) {
	for r, row := range strings.Split(text, "/") {
		for c, cell := range strings.Fields(row) {
			tile, err := strconv.Atoi(strings.ReplaceAll(cell, ".", "0"))
			if err != nil {
				panic(err)
			}
			g[r][c] = tile
		}
	}
	return g
}

// String makes a failing test show a board as a board.
func (g Grid) String() string {
	text := "\n"
	for _, row := range g {
		text += strings.ReplaceAll(fmt.Sprintf("%7d\n", row), " 0", " .")
	}
	return text
}

func sum(g Grid) (total int) {
	for _, tile := range g.cells() {
		total += tile
	}
	return total
}

// added lists the cells, in reading order, in which two grids differ.
func added(before, after Grid) (cells []int) {
	for i := range size * size {
		if before[i/size][i%size] != after[i/size][i%size] {
			cells = append(cells, i)
		}
	}
	return cells
}

// unmarked returns a game without the mark on its new tile, as a save file gives it back.
func unmarked(g Game) Game {
	g.Dealt = Marks{}
	return g
}

// Rules

func TestMovesSlideAndMergeOnce(t *testing.T) {
	for _, c := range []struct {
		from   string
		move   Move
		want   string
		points int
	}{
		{". 2 2 4", Grid.MoveLeft, "4 4 . .", 4},
		{"2 2 2 2", Grid.MoveLeft, "4 4 . .", 8},
		{"2 2 4 4", Grid.MoveLeft, "4 8 . .", 12},
		{". 4 4 4", Grid.MoveRight, ". . 4 8", 8},
		{"2 4 2 .", Grid.MoveLeft, "2 4 2 .", 0},
		{"4 / 4 / 4 / .", Grid.MoveDown, ". / . / 4 / 8", 8},
		{". / 4 / 4 / 4", Grid.MoveUp, "8 / 4 / . / .", 8},
		{". . 2 . / . 4 2 . / . . 4 4 / 2 . 2 .", Grid.MoveLeft, "2 . . . / 4 2 . . / 8 . . . / 4 . . .", 12},
	} {
		if got, points := c.move(board(c.from)); got != board(c.want) || points != c.points {
			t.Errorf("%s gives %d points and%vwant %d and%v", c.from, points, got, c.points, board(c.want))
		}
	}
}

// mergeByRuns states the rule another way: a run of n equal tiles becomes n/2
// doubled tiles, followed by the odd one out.
func mergeByRuns(line [size]int) (merged [size]int, points int) {
	tiles := slices.DeleteFunc(line[:], func(tile int) bool { return tile == 0 })
	var result []int
	for len(tiles) > 0 {
		tile, n := tiles[0], 1
		for n < len(tiles) && tiles[n] == tile {
			n++
		}
		result = append(result, slices.Repeat([]int{2 * tile}, n/2)...)
		result = append(result, slices.Repeat([]int{tile}, n%2)...)
		points += n / 2 * 2 * tile
		tiles = tiles[n:]
	}
	copy(merged[:], result)
	return merged, points
}

// allTiles returns 2, 4, 8 and so on to the largest tile.
func allTiles() (tiles []int) {
	for tile := 2; tile <= maxTile; tile *= 2 {
		tiles = append(tiles, tile)
	}
	return tiles
}

// allLines returns every way to fill a line with tiles and empty cells.
func allLines() (all [][size]int) {
	values := append(allTiles(), 0)
	for _, a := range values {
		for _, b := range values {
			for _, c := range values {
				for _, d := range values {
					all = append(all, [size]int{a, b, c, d})
				}
			}
		}
	}
	return all
}

// lay returns a grid with a line in one lane, which is a row or a column, starting from the named edge.
func lay(line [size]int, lane int, edge string) (g Grid) {
	for i, tile := range line {
		switch edge {
		case "left":
			g[lane][i] = tile
		case "right":
			g[lane][size-1-i] = tile
		case "top":
			g[i][lane] = tile
		case "bottom":
			g[size-1-i][lane] = tile
		}
	}
	return g
}

func TestEveryLineInEveryDirection(t *testing.T) {
	moves := map[string]Move{"left": Grid.MoveLeft, "right": Grid.MoveRight, "top": Grid.MoveUp, "bottom": Grid.MoveDown}
	for _, line := range allLines() {
		merged, wantPoints := mergeByRuns(line)
		for edge, move := range moves {
			for lane := range size {
				from, want := lay(line, lane, edge), lay(merged, lane, edge)
				if got, points := move(from); got != want || points != wantPoints {
					t.Fatalf("to the %s,%vgives %d points and%vwant %d and%v", edge, from, points, got, wantPoints, want)
				}
			}
		}
	}
}

func TestMoveThatChangesNothingIsNoMove(t *testing.T) {
	g := Game{Grid: board("2 4 . . / 8 . . .")}
	if got := g.Turn(Grid.MoveLeft); got != g {
		t.Errorf("got %v", got)
	}
}

func TestVictoryAndFailure(t *testing.T) {
	for _, c := range []struct {
		from      string
		won, lost bool
	}{
		{nearVictory, true, false},
		{nearFailure, false, true},
		{". 8 16 32 / 2 4 32 64 / 4 8 2 4 / 2 4 8 2", false, false},
		{"512 512", false, false},
		{"4096", true, false},
	} {
		for seed := range uint64(50) { // enough to deal both a 2 and a 4
			g := Game{Grid: board(c.from), Seed: seed}.Turn(Grid.MoveLeft)
			if g.Won() != c.won || g.Lost() != c.lost {
				t.Fatalf("won %v, lost %v at%v", g.Won(), g.Lost(), g.Grid)
			}
		}
	}
}

// locked states failure another way: no empty cell and no equal neighbours.
func locked(g Grid) bool {
	for r := range size {
		for c := range size {
			if g[r][c] == 0 || r > 0 && g[r][c] == g[r-1][c] || c > 0 && g[r][c] == g[r][c-1] {
				return false
			}
		}
	}
	return true
}

// randomTurns plays whole games at random, and reports each move tried.
func randomTurns(games uint64, each func(before Game, move Move, after Game)) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range games {
		for g := NewGame(seed); !g.Lost() && !g.Won(); {
			move := allMoves[random.IntN(4)]
			after := g.Turn(move)
			each(g, move, after)
			g = after
		}
	}
}

func TestTurnsOfRandomGamesKeepTheRules(t *testing.T) {
	randomTurns(300, func(before Game, move Move, after Game) {
		slid, points := move(before.Grid)
		if sum(slid) != sum(before.Grid) {
			t.Fatalf("the sum changes from%vto%v", before.Grid, slid)
		}
		if after.Lost() != locked(after.Grid) {
			t.Fatalf("lost is %v at%v", after.Lost(), after.Grid)
		}
		if slid == before.Grid {
			if after != before {
				t.Fatalf("no move takes %v to %v", before, after)
			}
			return
		}
		cells, tile := added(slid, after.Grid), sum(after.Grid)-sum(slid)
		if len(cells) != 1 || slid.cells()[cells[0]] != 0 || tile != 2 && tile != 4 {
			t.Fatalf("want one new 2 or 4 between%vand%v", slid, after.Grid)
		}
		for i := range size * size {
			if after.Dealt[i/size][i%size] != (i == cells[0]) {
				t.Fatalf("the mark is wrong at cell %d between%vand%v", i, slid, after.Grid)
			}
		}
		if after.Score != before.Score+points || after.Moves != before.Moves+1 {
			t.Fatalf("a move worth %d takes %v to %v", points, before, after)
		}
	})
}

// wantOdds fails unless hits is within four standard deviations of its due.
func wantOdds(t *testing.T, what string, hits, tries int, odds float64) {
	t.Helper()
	due := float64(tries) * odds
	if tries == 0 || math.Abs(float64(hits)-due) > 4*math.Sqrt(due*(1-odds)) {
		t.Errorf("%s: %d of %d, want about %.0f", what, hits, tries, due)
	}
}

func TestGamesStartWithTwoFairTiles(t *testing.T) {
	const games = 20000
	var hits [size * size]int
	fours := 0
	for seed := range uint64(games) {
		g := NewGame(seed)
		cells := added(Grid{}, g.Grid)
		if len(cells) != 2 || g.Score != 0 || g.Moves != 0 {
			t.Fatalf("seed %d starts as %v", seed, g)
		}
		hits[cells[0]]++
		hits[cells[1]]++
		fours += (sum(g.Grid) - 4) / 2
	}
	wantOdds(t, "fours", fours, 2*games, 0.1)
	for cell, n := range hits {
		wantOdds(t, fmt.Sprint("cell ", cell), n, games, 2.0/16)
	}
}

func TestNewTilesAreFair(t *testing.T) {
	var hits [size * size][size * size]int // by number of empty cells, then by which of them
	var tries [size * size]int
	var dealt [5][5]int // by the tile before, then by tile
	previous := 2
	randomTurns(1000, func(before Game, move Move, after Game) {
		if after == before {
			return
		}
		slid, _ := move(before.Grid)
		var empty []int
		for i, tile := range slid.cells() {
			if tile == 0 {
				empty = append(empty, i)
			}
		}
		tries[len(empty)]++
		hits[len(empty)][slices.Index(empty, added(slid, after.Grid)[0])]++
		tile := sum(after.Grid) - sum(slid)
		dealt[previous][tile]++
		previous = tile
	})
	for _, tile := range []int{2, 4} {
		wantOdds(t, fmt.Sprint("fours after a ", tile), dealt[tile][4], dealt[tile][2]+dealt[tile][4], 0.1)
	}
	for empty := 2; empty < size*size; empty++ {
		for i := range empty {
			wantOdds(t, fmt.Sprintf("empty cell %d of %d", i+1, empty), hits[empty][i], tries[empty], 1/float64(empty))
		}
	}
}

// These games are a promise to players, and may never change.
func TestSeedsDealTheSameGamesForever(t *testing.T) {
	for _, c := range []struct {
		seed         uint64
		first, last  string
		moves, score int
	}{
		{0, ". . . . / . 2 . . / . . 2 . / . . . .", "2 8 2 4 / 4 2 64 2 / 16 256 4 8 / 8 2 8 2", 176, 2164},
		{1, ". . . 4 / . . . . / . . . 4 / . . . .", "2 8 64 2 / 64 16 128 8 / 4 2 8 32 / 2 16 4 2", 164, 1628},
		{42, ". . 4 . / . . . . / . . . . / . . . 2", "2 32 2 8 / 4 16 4 2 / 8 4 256 8 / 4 8 4 2", 168, 2004},
		{math.MaxUint64, ". . 2 . / 2 . . . / . . . . / . . . .",
			"2 8 16 4 / 512 16 32 64 / 4 2 8 4 / 2 32 4 2", 327, 4708},
	} {
		if got := NewGame(c.seed).Grid; got != board(c.first) {
			t.Errorf("seed %d opens with%v", c.seed, got)
		}
		h, _ := replay(t, NewGame(c.seed), strings.Repeat("asdw", 200))
		want := Game{Grid: board(c.last), Seed: c.seed, Moves: c.moves, Score: c.score}
		if unmarked(h.Game) != want {
			t.Errorf("seed %d ends as %v", c.seed, h.Game)
		}
	}
}

// Screen

const exampleScreen = `┏┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┓
┋        ┋        ┋        ┋        ┋
┋     2  ┋        ┋        ┋        ┋
┋        ┋        ┋        ┋        ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋        ┋        ┋        ┋        ┋
┋    16  ┋     4  ┋        ┋        ┋
┋        ┋        ┋        ┋        ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋        ┋        ┋        ┋        ┋
┋    32  ┋     8  ┋        ┋     2  ┋
┋        ┋        ┋        ┋        ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋        ┋        ┋        ┋        ┋
┋  1024  ┋   128  ┋     4  ┋     2  ┋
┋        ┋        ┋        ┋        ┋
┗┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┛
Score 9972  Best 20312  Moves 556

←↑↓→ move  u undo  r restart  x exit
`

func example() Game {
	return Game{Grid: board("2 . . . / 16 4 . . / 32 8 . 2 / 1024 128 4 2"), Seed: 42, Moves: 556, Score: 9972}
}

// midGame returns a game that is under way on the given board.
func midGame(text string) Game { return Game{Grid: board(text), Seed: 7, Moves: 9, Score: 100} }

// undoable returns a history that has something to undo.
func undoable(g Game) History { return History{Game: g, Best: 20312, past: []Game{NewGame(0)}} }

func pipe() Window { return Window{} }

func terminal(columns, rows int) Window {
	return Window{FullScreen: true, Columns: columns, Rows: rows}
}

func colourTerminal() Window { return Window{FullScreen: true, Colour: true} }

// lines splits a screen into the lines of text that it shows, without its escape codes.
func lines(screen string) []string {
	text := regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]|\r").ReplaceAllString(screen, "")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// footer returns the three lines under the frame.
func footer(screen string) (figures, message, keys string) {
	all := lines(screen)
	return all[len(all)-3], all[len(all)-2], all[len(all)-1]
}

// width counts a line's columns, taking two for any character that a terminal may draw wide in the faces.
func width(line string) int {
	return utf8.RuneCountInString(line) + len(regexp.MustCompile("[｀；ゞ]").FindAllString(line, -1))
}

func TestExactScreen(t *testing.T) {
	if got := Render(undoable(example()), "", pipe()); got != exampleScreen {
		t.Errorf("in a pipe, got\n%s", got)
	}
	want := "\x1b[H\x1b[K" + strings.Join(lines(exampleScreen), "\r\n\x1b[K") + "\x1b[J"
	for _, w := range []Window{terminal(80, 24), terminal(37, 20), terminal(0, 0)} {
		if got := Render(undoable(example()), "", w); got != want {
			t.Errorf("in %v, got %q", w, got)
		}
	}
}

func TestShortWindowDropsThePadding(t *testing.T) {
	want := slices.DeleteFunc(lines(exampleScreen), func(line string) bool {
		return line == "┋        ┋        ┋        ┋        ┋"
	})
	for _, rows := range []int{12, 19} {
		if got := lines(Render(undoable(example()), "", terminal(37, rows))); !slices.Equal(got, want) {
			t.Errorf("in %d rows, got\n%s", rows, strings.Join(got, "\n"))
		}
	}
}

func TestFrameStays37ColumnsWithTheLargestTiles(t *testing.T) {
	for _, line := range lines(Render(undoable(midGame(largest)), "", pipe()))[:17] {
		if width(line) != 37 {
			t.Errorf("%d columns in %s", width(line), line)
		}
	}
}

func TestNothingWrapsOrScrolls(t *testing.T) {
	longFigures := Game{Grid: example().Grid, Score: maxCount, Moves: maxCount}
	for _, g := range []Game{longFigures, midGame(largest), midGame(nearFailure).Turn(Grid.MoveLeft)} {
		for columns := 37; columns < 52; columns++ {
			for rows := 12; rows < 22; rows++ {
				screen := Render(undoable(g), strings.Repeat("é", 100), terminal(columns, rows))
				tooWide := slices.ContainsFunc(lines(screen), func(line string) bool { return width(line) > columns })
				if tooWide || strings.Count(screen, "\n") >= rows {
					t.Fatalf("%d×%d does not hold %q", columns, rows, screen)
				}
			}
		}
	}
}

func TestMessageAndKeysLines(t *testing.T) {
	won, lost := undoable(midGame("2048")), undoable(midGame(nearFailure).Turn(Grid.MoveLeft))
	const (
		playing   = "←↑↓→ move  u undo  r restart  x exit"
		atVictory = "p play on  u undo  r restart  x exit"
		atFailure = "u undo  r restart  x exit"
	)
	note := strings.Repeat("é", 50)
	for _, c := range []struct {
		history       History
		columns       int
		message, keys string
	}{
		{History{Game: NewGame(1)}, 80, note, "←↑↓→ move  r restart  x exit"},
		{undoable(example()), 0, note, playing},
		{undoable(example()), 50, note, playing},
		{undoable(example()), 49, strings.Repeat("é", 49), playing},
		{won, 48, "(ﾉ´▽｀)ﾉ♪ ------ Game victory ------ (ﾉ´▽｀)ﾉ♪", atVictory},
		{lost, 48, "(；´д｀)ゞ ------ Game failure ------ (；´д｀)ゞ", atFailure},
		{won, 47, "------ Game victory ------", atVictory},
		{lost, 47, "------ Game failure ------", atFailure},
	} {
		_, message, keys := footer(Render(c.history, note, terminal(c.columns, 24)))
		if message != c.message || keys != c.keys {
			t.Errorf("got %q and %q, want %q and %q", message, keys, c.message, c.keys)
		}
	}
}

// levels returns the red, green and blue, each from 0 to 5, of an entry from 16 to 231 of the 256-colour table.
func levels(entry int) [3]int {
	n := entry - 16
	return [3]int{n / 36, n / 6 % 6, n % 6}
}

// luminance is WCAG's relative luminance of an entry from 16 to 255.
func luminance(entry int) float64 {
	linear := func(value int) float64 {
		x := float64(value) / 255
		if x <= 0.04045 {
			return x / 12.92
		}
		return math.Pow((x+0.055)/1.055, 2.4)
	}
	if entry >= 232 { // the ramp of greys
		return linear(8 + 10*(entry-232))
	}
	values, rgb := []int{0, 95, 135, 175, 215, 255}, levels(entry)
	return 0.2126*linear(values[rgb[0]]) + 0.7152*linear(values[rgb[1]]) + 0.0722*linear(values[rgb[2]])
}

// blackOrBlueOnConsole reports whether the Linux console, which has 8 backgrounds, brings a cell down to
// black or blue. It keeps each of red, green and blue that has a level of 4 or 5.
func blackOrBlueOnConsole(entry int) bool {
	if entry >= 232 {
		return entry < 244
	}
	rgb := levels(entry)
	red, green := rgb[0], rgb[1]
	return red < 4 && green < 4
}

func TestEachTileFillsItsCellWithItsColour(t *testing.T) {
	for _, c := range []struct{ tile, cell, text int }{
		{2, 254, 232}, {4, 223, 232}, {8, 215, 232}, {16, 202, 232}, {32, 160, 231}, {64, 125, 231},
		{128, 177, 232}, {256, 62, 231}, {512, 81, 232}, {1024, 78, 232}, {2048, 220, 232}, {4096, 28, 231},
		{8192, 24, 231}, {16384, 56, 231}, {32768, 201, 232}, {65536, 94, 231}, {131072, 240, 231},
	} {
		h := History{Game: Game{Grid: Grid{{0, c.tile}}}}
		screen := Render(h, "", colourTerminal())
		for i, number := range []string{"", strconv.Itoa(c.tile), ""} {
			want := fmt.Sprintf("┋        ┋\x1b[48;5;%d;38;5;%d;22m%6s  \x1b[m┋        ┋        ┋", c.cell, c.text, number)
			if got := strings.Split(screen, "\r\n")[1+i]; !strings.HasSuffix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		if !slices.Equal(lines(screen), lines(Render(h, "", pipe()))) {
			t.Errorf("colour changes the text of %q", screen)
		}
	}
}

func TestEachTileHasItsOwnReadableColour(t *testing.T) {
	taken := map[int]bool{}
	for _, tile := range allTiles() {
		c := tileColours[tile]
		if min(c.cell, c.text) < 24 || taken[c.cell] {
			t.Fatalf("%d has %v, which a theme can change or another tile has", tile, c)
		}
		taken[c.cell] = true
		cell, text := luminance(c.cell)+0.05, luminance(c.text)+0.05
		if contrast := max(cell, text) / min(cell, text); contrast < 4.5 {
			t.Errorf("%d has a contrast of %.2f", tile, contrast)
		}
		if text < cell && blackOrBlueOnConsole(c.cell) {
			t.Errorf("%d has dark text on a cell that the Linux console makes black or blue", tile)
		}
	}
}

// Keys and the loop

// A writerFunc lets a test look at each write as it comes.
type writerFunc func(text string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func newSession(g Game, w Window, in io.Reader, out io.Writer) *session {
	return &session{
		history:  History{Game: g, Best: g.Score},
		keyboard: keyboard{in: bufio.NewReader(in)},
		out:      out,
		window:   func() Window { return w },
	}
}

// play runs the loop, and returns where it ends and each write that it made.
func play(t *testing.T, w Window, g Game, in io.Reader) (h History, screens []string) {
	t.Helper()
	s := newSession(g, w, in, writerFunc(func(text string) { screens = append(screens, text) }))
	must(t, s.play())
	return s.history, screens
}

// replayIn plays keys in one read and again byte by byte, and the two must agree.
func replayIn(t *testing.T, w Window, g Game, keys string) (History, []string) {
	t.Helper()
	h, screens := play(t, w, g, strings.NewReader(keys))
	_, byteByByte := play(t, w, g, iotest.OneByteReader(strings.NewReader(keys)))
	if !slices.Equal(screens, byteByByte) {
		t.Fatalf("%q plays differently byte by byte", keys)
	}
	return h, screens
}

func replay(t *testing.T, g Game, keys string) (History, []string) {
	t.Helper()
	return replayIn(t, pipe(), g, keys)
}

func last(screens []string) string { return screens[len(screens)-1] }

func TestEveryFormOfAMoveKeyMoves(t *testing.T) {
	g := midGame(". / . 2 4")
	for _, c := range []struct {
		move           Move
		letters, final string
	}{
		{Grid.MoveUp, "wkWK", "A"},
		{Grid.MoveDown, "sjSJ", "B"},
		{Grid.MoveRight, "dlDL", "C"},
		{Grid.MoveLeft, "ahAH", "D"},
	} {
		var forms []string
		for _, letter := range strings.Split(c.letters, "") {
			forms = append(forms, letter, "\x1b"+letter, "\x1b[\n"+letter)
		}
		for _, opening := range []string{"\x1b[", "\x1bO", "\x1b[1;5", "\x1b[1;2", "\x1b\x1b[", "\x1b[1;\x1b["} {
			forms = append(forms, opening+c.final)
		}
		for _, keys := range forms {
			if h, screens := replay(t, g, keys); h.Game != g.Turn(c.move) || len(screens) != 2 {
				t.Errorf("%q gives %d screens and%v", keys, len(screens), h.Game.Grid)
			}
		}
	}
}

// wantSkipped fails unless the input does nothing, and the key after it counts.
func wantSkipped(t *testing.T, input string) {
	t.Helper()
	h, screens := replay(t, example(), input+"w")
	if h.Game != example().Turn(Grid.MoveUp) || len(screens) != 2 {
		t.Errorf("%q and w give %d screens and%v", input, len(screens), h.Game.Grid)
	}
}

func TestOtherKeysDoNothingAndSwallowNothing(t *testing.T) {
	others := []string{
		"\x1b[[A", "\x1b[[D", "\x1bOx", "\x1bOq", "\x1bO2Q", "\x1bOP", "\x1bOS", "\x1b[H", "\x1b[15~", "\x1b[3$",
		"\x1b[1;2R", "\x1b[a", "\x1b[97;5u", "\x1b[?1;2c", "\x1b[?1A", "\x1b[1 A", "\x1b[<0;3;4M", "ф", "Ł",
		"\x1bOM", // the keypad's Enter, which is no mouse report
		"\x1bO[", "\x1b[[1", "\x1b[$",
	}
	for b := range 256 {
		if !strings.ContainsRune(letterKeys+"\x03\x04\x0c", rune(b)) {
			others = append(others, string([]byte{byte(b)}))
		}
	}
	for _, other := range others {
		wantSkipped(t, other)
	}
}

func pasted(text string) string { return pasteStart + text + pasteEnd }

func TestPastesAndTheMouseDoNothingAndSwallowNothing(t *testing.T) {
	for _, accident := range []string{
		pasted("see you tomorrow"), pasted("ssh user@server.example.com"), pasted(""), pasted("rr") + pasted("xx"),
		pasted(left + "\r\n\x0c" + pasteStart + "rr"), pasted("rr\x1b"), pasted("rr\x1b[20"), pasted("rr\x1b[M"),
		pasted("\x1b[201;rr\x1b[2010~rr\x1bO201~rr"), pasteEnd,
		oldClick, "\x1b[M`xx", "\x1b[Maaa", "\x1b[M \x00s", "\x1b[M \xffs", "\x1b[M [A", "\x1b[M\r",
		wheel, "\x1b[<0;82;42M\x1b[<0;82;42m",
	} {
		wantSkipped(t, accident)
	}
}

func TestRepliesDoNothingAndSwallowNothing(t *testing.T) {
	for _, reply := range []string{
		colourReplies, "\x1b]11;rgb:1a1a/1d1d/2a2a\a", "\x1bP>|XTerm(379)\x1b\\", "\x1bP!|00aadd00\x1b\\",
		"\x1bP1$r0m\x1b\\", "\x1b_Gi=1;ENOENT:no such image\x1b\\", "\x1b]2;żółw [A rr\a", "\x1b]\a",
		"\x1b]52;c;" + strings.Repeat("rrxx", 5000) + "\a", pasted("\x1b]0;rr"), pasted(colourReplies + "rr"),
	} {
		wantSkipped(t, reply)
	}
}

// Alt-], Alt-P and Alt-_ send what a reply opens with, so the next byte must tell them apart.
func TestOnlyAFewBytesStartAReplyAndAllOthersCount(t *testing.T) {
	for _, alt := range []string{"\x1b]", "\x1bP", "\x1b_"} {
		for b := range 256 {
			next := string([]byte{byte(b)})
			if strings.Contains("0123456789>!@G", next) {
				wantSkipped(t, alt+next+"asd\a")
				continue
			}
			keys := next + "[Aw" // an Esc makes this an arrow and a letter
			_, want := replay(t, example(), keys)
			if _, got := replay(t, example(), alt+keys); !slices.Equal(got, want) {
				t.Errorf("%q changes what %q does", alt, keys)
			}
		}
	}
}

// A readerFunc lets a test answer each read as it comes.
type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// A terminal in line mode reports the end of input once, and a read after that would wait for more.
func TestInputThatEndsInASequenceIsNotReadAgain(t *testing.T) {
	for _, keys := range []string{"", "\x1b", "\x1b[", "\x1b[1;", "\x1b[[", "\x1b[M ", "\x1b]", "\x1b]11;"} {
		ends := 0
		end := readerFunc(func([]byte) (int, error) {
			ends++
			return 0, io.ErrClosedPipe
		})
		s := newSession(example(), pipe(), io.MultiReader(strings.NewReader(keys), end), io.Discard)
		if err := s.play(); err != io.ErrClosedPipe || ends != 1 {
			t.Errorf("after %q it reads the end %d times, and gives error %v", keys, ends, err)
		}
	}
}

// A heapGauge is an empty reader that notes how much memory is in use when it is reached.
type heapGauge struct{ bytes int64 }

func (g *heapGauge) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	g.bytes = int64(stats.HeapAlloc)
	return 0, io.EOF
}

func TestEndlessSequenceOrPasteHoldsNoMemory(t *testing.T) {
	const length = 200_000
	for _, c := range []struct{ flood, end string }{
		{"\x1b[" + strings.Repeat("1", length), "A"},
		{"\x1b[<" + strings.Repeat("1", length), "Mw"},
		{"\x1b]11;" + strings.Repeat("r", length), "\aw"},
		{pasteStart + strings.Repeat("r", length), pasteEnd + "w"},
	} {
		var before, after heapGauge
		in := io.MultiReader(&before, strings.NewReader(c.flood), &after, strings.NewReader(c.end))
		h, _ := play(t, pipe(), example(), in)
		runtime.KeepAlive(c.flood)
		if held := after.bytes - before.bytes; held > length/2 || h.Game != example().Turn(Grid.MoveUp) {
			t.Errorf("%.10q holds %d bytes, and ends at %v", c.flood, held, h.Game)
		}
	}
}

func TestWholeGameThroughTheLoop(t *testing.T) {
	h, screens := replay(t, NewGame(1), strings.Repeat(left+down+right+up, 200)+"R")
	figures, message, _ := footer(screens[800])
	if len(screens) != 802 || figures != "Score 1628  Best 1628  Moves 164" || !strings.Contains(message, "failure") {
		t.Errorf("after %d screens, the game ends with\n%s", len(screens), screens[800])
	}
	if h.Game != NewGame(2) || h.Best != 1628 {
		t.Errorf("the restart gives %v and a best of %d", h.Game, h.Best)
	}
}

// A game that has exited draws no screen for one more Ctrl-L, and any other does.
func TestWhichKeysExit(t *testing.T) {
	for _, c := range []struct {
		from  Game
		exits bool
		keys  []string
	}{
		{example(), true, []string{"\x03", "\x04", "r\x03", "\x1b\x03", "\x1b[1;\x03"}},
		{example(), true, []string{"xx", "qq", "Xq", "x\r\nx", "x\x1bOPx", "x" + pasted("w") + wheel + "x"}},
		{example(), false, []string{"", "x", "xr", "rx", "xwx", "x\x0cx", "xux", "xpx", "\x1a"}},
		{NewGame(1), true, []string{"x", "Q"}},
		{midGame(nearVictory), true, []string{"ax", "aX", "a\x03"}},
		{midGame(nearFailure), true, []string{"ax", "aX", "a\x04"}},
		{midGame(nearFailure), false, []string{"a", "aw", "aux"}},
	} {
		for _, keys := range c.keys {
			_, before := replay(t, c.from, keys)
			_, after := replay(t, c.from, keys+"\x0c")
			if exits := len(after) == len(before); exits != c.exits {
				t.Errorf("%q exits: %v, from%v", keys, exits, c.from.Grid)
			}
		}
	}
}

func TestCtrlCAndCtrlDExitFromAnUnfinishedPasteOrSequence(t *testing.T) {
	for _, unfinished := range []string{
		pasteStart + "text", pasteStart + "\x1b[20", "\x1b[M", "\x1b[M R", "\x1b[<0;", "\x1b[[",
		"\x1b]", "\x1b]11;rgb:", "\x1bP>|", "\x1b_G",
	} {
		for _, exit := range []string{"\x03", "\x04"} {
			if _, screens := replay(t, example(), unfinished+exit+pasteEnd+"w"); len(screens) != 1 {
				t.Errorf("%q does not exit", unfinished+exit)
			}
		}
	}
}

func TestWhatKeysDo(t *testing.T) {
	g, open := example(), midGame("1024 1024")
	won, lost := open.Turn(Grid.MoveLeft), midGame(nearFailure).Turn(Grid.MoveLeft)
	playingOn := func(g Game) Game {
		g.KeepPlaying = true
		return g
	}
	for _, c := range []struct {
		rule    string
		from    Game
		keys    string
		want    Game
		message string
	}{
		{"r asks mid-game", g, "r", g, "Press r again to restart"},
		{"x asks mid-game", g, "q", g, "Press x again to exit"},
		{"a second r restarts", g, "rR", NewGame(43), ""},
		{"Enter keeps the question", g, "r\rr", NewGame(43), ""},
		{"a move drops the question and moves", g, "rw", g.Turn(Grid.MoveUp), ""},
		{"x replaces r's question", g, "rx", g, "Press x again to exit"},
		{"Ctrl-L drops the question", g, "r\x0c", g, ""},
		{"r acts at once before the first move", NewGame(1), "rr", NewGame(3), ""},
		{"r acts at once at victory", won, "r", NewGame(8), ""},
		{"r acts at once at failure", lost, "R", NewGame(8), ""},
		{"the last seed is followed by the first", NewGame(math.MaxUint64), "r", NewGame(0), ""},
		{"nothing moves at victory", open, "asdw", won, victoryBanner},
		{"u with nothing to undo", g, "uu", g, ""},
		{"u undoes moves", g, "wdsuUu", g, ""},
		{"u skips a move that was none", open, "aau", open, ""},
		{"the same move deals the same tile", g, "wuduw", g.Turn(Grid.MoveUp), ""},
		{"u undoes a restart", g, "rru", g, ""},
		{"u works at victory", open, "au", open, ""},
		{"u works at failure", midGame(nearFailure), "au", midGame(nearFailure), ""},
		{"p does nothing before victory", open, "pa", won, victoryBanner},
		{"p does nothing at failure", lost, "p", lost, failureBanner},
		{"p plays on", open, "aPps", playingOn(won).Turn(Grid.MoveDown), ""},
		{"undoing a later move keeps playing on", open, "apsu", playingOn(won), ""},
		{"undoing the winning move brings the banner back", open, "apua", won, victoryBanner},
		{"a restart ends playing on", open, "aprr", NewGame(8), ""},
		{"playing on when locked is failure", midGame(largest), "p", playingOn(midGame(largest)), failureBanner},
	} {
		h, screens := replayIn(t, terminal(37, 24), c.from, c.keys)
		if _, message, _ := footer(last(screens)); h.Game != c.want || message != c.message {
			t.Errorf("%s: got %q and %v", c.rule, message, h.Game)
		}
	}
}

// shown returns the tiles on a screen, written as board reads them.
func shown(screen string) string {
	var rows []string
	padded := len(lines(screen)) == 20
	for i, line := range lines(screen) {
		if !strings.HasPrefix(line, "┋") || padded && i%4 != 2 {
			continue
		}
		line = strings.ReplaceAll(line, "        ", ".")
		line = strings.ReplaceAll(line, "┋", " ")
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(rows, " / ")
}

func TestNewTileIsMarkedExceptInAPipe(t *testing.T) {
	const (
		opening = ". . . 4 / . . . . / . . . 4 / . . . ."
		first   = ". . . . / . . . . / . . . . / . . +2 8"
		second  = ". . . . / . . . . / . . +2 . / 2 8 . ."
	)
	for keys, want := range map[string]string{
		"":      opening,
		"s":     first,
		"s\x0c": first,
		"sa":    second,
		"ss":    first, // no move
		"sau":   first,
		"su":    opening,
		"srr":   ". . . . / . 2 . . / . . . . / . . . 2",
		"srru":  first,
	} {
		for _, w := range []Window{terminal(80, 24), terminal(37, 12), colourTerminal()} {
			if _, screens := replayIn(t, w, NewGame(1), keys); shown(last(screens)) != want {
				t.Errorf("%q in %v shows %s, want %s", keys, w, shown(last(screens)), want)
			}
		}
		if _, screens := replay(t, NewGame(1), keys); shown(last(screens)) != strings.ReplaceAll(want, "+", "") {
			t.Errorf("%q in a pipe shows %s", keys, shown(last(screens)))
		}
	}
}

func TestLeavingAtABannerLeavesTheBoard(t *testing.T) {
	const won = `┏┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┳┉┉┉┉┉┉┉┉┓
┋  2048  ┋     8  ┋    16  ┋    +2  ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋     2  ┋     4  ┋    32  ┋    64  ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋     4  ┋     8  ┋     2  ┋     4  ┋
┣┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉╋┉┉┉┉┉┉┉┉┫
┋     2  ┋     4  ┋     8  ┋     2  ┋
┗┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┻┉┉┉┉┉┉┉┉┛
`
	const line = "Score 2148, best 2148, seed 7\n"
	for _, c := range []struct {
		window     Window
		keys, want string
	}{
		{terminal(80, 24), "ax", won + "(ﾉ´▽｀)ﾉ♪ ------ Game victory ------ (ﾉ´▽｀)ﾉ♪\n" + line},
		{terminal(37, 12), "a\x03", won + "------ Game victory ------\n" + line},
		{terminal(37, 12), "apx", won + "------ Game failure ------\n" + line},
		{terminal(80, 24), "auxx", "Score 100, best 2148, seed 7\n"},
		{pipe(), "ax", line},
	} {
		h, _ := replayIn(t, c.window, midGame(nearVictory), c.keys)
		if got := Closing(h, c.window); got != c.want {
			t.Errorf("%q in %v leaves\n%s", c.keys, c.window, got)
		}
	}
	h, _ := replay(t, midGame(nearVictory), "a")
	if got := Closing(h, terminal(36, 24)); got != line {
		t.Errorf("where the frame would wrap, it leaves\n%s", got)
	}
	if got := Closing(h, terminal(37, 8)); got != won+"------ Game victory ------\n"+line {
		t.Errorf("in a short window, which can scroll, it leaves\n%s", got)
	}
	if got := Closing(h, colourTerminal()); !strings.Contains(got, "┋\x1b[48;5;220;38;5;232;22m  2048  \x1b[m┋") {
		t.Errorf("in colour, it leaves %q", got)
	}
}

func TestNeitherUndoNorRestartLowersBest(t *testing.T) {
	for keys, want := range map[string]string{
		"a":   "Score 108  Best 108  Moves 10",
		"au":  "Score 100  Best 108  Moves 9",
		"arr": "Score 0  Best 108  Moves 0",
	} {
		_, screens := replay(t, midGame("4 4"), keys)
		if got, _, _ := footer(last(screens)); got != want {
			t.Errorf("%q gives %q, want %q", keys, got, want)
		}
	}
}

func TestUndoReachesBack10000Steps(t *testing.T) {
	h := History{Game: NewGame(0)}
	for range 25000 {
		h.Restart()
	}
	for h.CanUndo() {
		h.Undo()
	}
	if h.Game != NewGame(15000) {
		t.Errorf("undo stops at seed %d", h.Game.Seed)
	}
}

func TestTooSmallAWindowTakesOnlyCtrlCAndCtrlD(t *testing.T) {
	const want = "\x1b[H\x1b[KNeeds 37×12, Ctrl-C exits\x1b[J"
	for _, w := range []Window{terminal(36, 24), terminal(80, 11), terminal(1, 1)} {
		for _, exit := range []string{"\x03", "\x04"} {
			h, screens := replayIn(t, w, NewGame(1), "sarx"+exit+"s")
			if h.Game != NewGame(1) || len(screens) != 5 || last(screens) != want {
				t.Errorf("%v shows %q and ends at %v", w, screens, h.Game)
			}
		}
	}
}

func TestKeyTypedAsTheWindowGrowsIsPlayed(t *testing.T) {
	window := terminal(30, 8)
	grow := writerFunc(func(string) { window = terminal(80, 24) }) // after the first screen, and before any signal
	s := newSession(example(), window, strings.NewReader("w"), grow)
	s.window = func() Window { return window }
	must(t, s.play())
	if s.history.Game != example().Turn(Grid.MoveUp) {
		t.Errorf("ends at %v", s.history.Game)
	}
}

func TestSignalsNeedNoKeyAndLoseNone(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	screens, window, done := make(chan string), terminal(80, 24), make(chan error)
	s := newSession(example(), window, in, writerFunc(func(text string) { screens <- text }))
	s.window = func() Window { return window }
	s.resized, s.stopped = make(chan os.Signal), make(chan os.Signal)
	go func() { done <- s.play() }()

	<-screens
	io.WriteString(keyboard, "\x1b[") // half an arrow
	window = terminal(37, 12)
	before := runtime.NumGoroutine()
	for range 50 {
		s.resized <- sigwinch
		if got := len(lines(<-screens)); got != 12 {
			t.Fatalf("%d lines after the resize", got)
		}
	}
	if more := runtime.NumGoroutine() - before; more > 10 {
		t.Errorf("resizing starts %d more readers", more)
	}
	io.WriteString(keyboard, "A")
	<-screens
	s.stopped <- syscall.SIGTERM
	if err := <-done; err == nil || s.history.Game != example().Turn(Grid.MoveUp) {
		t.Errorf("ends with error %v at %v", err, s.history.Game)
	}
}

func TestBrokenInputOrOutputEndsTheGame(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, s := range []*session{
		newSession(example(), pipe(), iotest.ErrReader(io.ErrClosedPipe), io.Discard),
		newSession(example(), pipe(), strings.NewReader("wasd"), closed),
	} {
		if err := s.play(); err != io.ErrClosedPipe {
			t.Errorf("got error %v", err)
		}
	}
}

func FuzzKeys(f *testing.F) {
	for _, keys := range []string{
		"wasdu", "apsuuarrxx", left + "\x1b[[A\x1bO2Q\x1b[3$", "\x1b[1;\x03", "\x1b\x1b[", "\xff\x00",
		pasted("rrxx") + "a", pasteStart + "never ends", pasted("\x1b[M") + "s", oldClick + wheel + "d", "\x1b[M ",
		colourReplies + "a", "\x1b]a", "\x1bP>|never ends",
	} {
		f.Add(keys, uint8(80), uint8(24))
	}
	f.Fuzz(func(t *testing.T, keys string, columns, rows uint8) {
		w, first := terminal(int(columns), int(rows)), midGame("1024 1024 / 2 4 8 16 / 32 64 128 256")
		h, screens := replayIn(t, w, first, keys)
		_, err := decode(h.Encode())
		if err != nil || h.Best < h.Game.Score || len(screens) > len(keys)+1 {
			t.Fatalf("%d screens end at %v, best %d: %v", len(screens), h.Game, h.Best, err)
		}
		for range keys {
			h.Undo()
		}
		if len(keys) < maxUndo && h.Game != first {
			t.Errorf("undoing everything gives %v", h.Game)
		}
		// Whatever came before, Ctrl-C is heard.
		if _, again := replayIn(t, w, first, keys+"\x03"+pasteEnd+"\x0c"); !slices.Equal(again, screens) {
			t.Errorf("Ctrl-C does not exit")
		}
	})
}

// BenchmarkTurnAndScreen times one turn and the text of its screen, in colour.
func BenchmarkTurnAndScreen(b *testing.B) {
	g := example()
	for b.Loop() {
		h := History{Game: g}
		h.Play(Grid.MoveUp)
		Render(h, "", colourTerminal())
	}
}

// The command

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fileWith returns the name of a new file, alone in its folder, that holds text.
func fileWith(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "game.json")
	must(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

func contents(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

// A result is what a run of the program leaves behind.
type result struct {
	status         int
	stdout, stderr string
}

// A program is a run in progress between two pipes.
type program struct {
	keyboard *os.File
	display  *bufio.Reader
	stderr   strings.Builder
	status   chan int
}

func start(t *testing.T, args ...string) *program {
	t.Helper()
	in, keyboard, err := os.Pipe()
	must(t, err)
	display, out, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		in.Close()
		display.Close()
	})
	p := &program{keyboard: keyboard, display: bufio.NewReader(display), status: make(chan int, 1)}
	go func() {
		defer out.Close()
		p.status <- run(args, in, out, &p.stderr)
	}()
	return p
}

// startSaved starts a game on the named file, and waits for its first screen, by when the first write is done.
func startSaved(t *testing.T, name string) *program {
	t.Helper()
	p := start(t, "-save", name)
	p.screen()
	return p
}

// screen waits for the next screen.
func (p *program) screen() (screen string) {
	for range 20 {
		line, _ := p.display.ReadString('\n')
		screen += line
	}
	return screen
}

// press types a key, and waits for the screen that answers it.
func (p *program) press(key rune) string {
	p.keyboard.WriteString(string(key))
	return p.screen()
}

// finish ends the input, and returns the result with the output not yet read.
func (p *program) finish() result {
	p.keyboard.Close()
	rest, _ := io.ReadAll(p.display)
	status := <-p.status
	return result{status: status, stdout: string(rest), stderr: p.stderr.String()}
}

// piped runs the program as echo KEYS | 2048 ARGS does.
func piped(t *testing.T, keys string, args ...string) result {
	t.Helper()
	p := start(t, args...)
	p.keyboard.WriteString(keys)
	return p.finish()
}

func TestPipeGetsPlainScreensAndTheClosingLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for keys, boards := range map[string]int{"": 1, "wasd\n": 5, "x": 1, "sxxs": 3, "up\x0c": 4, "\x1b[": 1} {
		h, screens := replay(t, NewGame(10), keys)
		want := strings.Join(screens, "") + fmt.Sprintf("Score %d, best %d, seed 10\n", h.Game.Score, h.Best)
		got := piped(t, keys, "-seed", "010")
		if got != (result{stdout: want}) || len(lines(want)) != 20*boards+1 || strings.ContainsAny(want, "\x1b\r") {
			t.Errorf("%q gives %v", keys, got)
		}
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("without -save it makes %v", files)
	}
}

func TestUnreadableInputIsAFailure(t *testing.T) {
	folder, err := os.Open(t.TempDir())
	must(t, err)
	defer folder.Close()
	out, err := os.Create(os.DevNull)
	must(t, err)
	defer out.Close()
	_, readErr := io.ReadAll(folder)
	want := fmt.Sprintf("2048: %v\n", readErr)
	var stderr strings.Builder
	if status := run(nil, folder, out, &stderr); status != 1 || stderr.String() != want {
		t.Errorf("status %d and %q, want 1 and %q", status, stderr.String(), want)
	}
}

func TestUnwritableClosingLineIsAFailure(t *testing.T) {
	in, keyboard, err := os.Pipe()
	must(t, err)
	defer in.Close()
	display, out, err := os.Pipe()
	must(t, err)
	defer out.Close()
	go func() {
		io.ReadFull(display, make([]byte, len(Render(History{Game: NewGame(1)}, "", pipe()))))
		display.Close()
		keyboard.Close()
	}()
	var stderr strings.Builder
	if status := run([]string{"-seed", "1"}, in, out, &stderr); status != 1 || stderr.Len() == 0 {
		t.Errorf("status %d, and %q", status, stderr.String())
	}
}

func TestDefaultSeedIsRandomAndShort(t *testing.T) {
	seeds := map[uint64]bool{}
	for range 100 {
		seed, _, err := parseFlags(nil)
		if err != nil || seed >= 1e9 {
			t.Fatalf("seed %d, error %v", seed, err)
		}
		seeds[seed] = true
	}
	if len(seeds) < 90 {
		t.Errorf("only %d different seeds", len(seeds))
	}
}

func TestHelpNamesEveryKeyAndFlag(t *testing.T) {
	for _, arg := range []string{"-h", "--help"} {
		got := piped(t, "", arg)
		if got.status != 0 || got.stderr != "" {
			t.Errorf("%s gives %v", arg, got)
		}
		for _, entry := range []string{
			"-seed N", "-save FILE", "arrows, w a s d, h j k l", "u", "p", "r", "x, q", "Ctrl-C, Ctrl-D", "Ctrl-L",
		} {
			if !strings.Contains(got.stdout, "\n  "+entry+"  ") {
				t.Errorf("%s has no line for %s", arg, entry)
			}
		}
	}
}

func TestMisuseNamesItsCauseWithStatus2(t *testing.T) {
	for args, want := range map[string]string{
		"-size 5":                    "-size",
		"play":                       `"play"`,
		"-seed 1 play":               `"play"`,
		"-seed":                      "-seed",
		"-seed -1":                   "whole number",
		"-seed 1.5":                  "whole number",
		"-seed 18446744073709551616": "whole number",
		"-save":                      "-save",
		"-save=":                     "file name",
	} {
		got := piped(t, "", strings.Fields(args)...)
		if got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s gives %v", args, got)
		}
	}
}

// The save file

// saveV1 is a promise to players: every release must open it.
const saveV1 = `{"version": 1, "seed": 42, "moves": 556, "score": 9972, "best": 20312, "keep_playing": false,
 "grid": [[2, 0, 0, 0], [16, 4, 0, 0], [32, 8, 0, 2], [1024, 128, 4, 2]]}`

// writtenV1 is the same game as the program writes it.
const writtenV1 = `{"version":1,"seed":42,"moves":556,"score":9972,"best":20312,"keep_playing":false,"grid":
[
[2,0,0,0],
[16,4,0,0],
[32,8,0,2],
[1024,128,4,2]]}
`

// edited returns saveV1 with each old text replaced by the new one after it.
func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(saveV1) }

func padded(text string, length int) string { return text + strings.Repeat(" ", length-len(text)) }

func decode(text string) (History, error) { return Decode([]byte(text)) }

// resumed returns what the next run would find in a file.
func resumed(t *testing.T, name string) History {
	t.Helper()
	h, err := decode(contents(t, name))
	must(t, err)
	return h
}

func TestVersion1OpensHoweverItIsTypedAndIsWrittenOneWay(t *testing.T) {
	for _, text := range []string{
		saveV1,
		writtenV1,
		"\ufeff" + saveV1,
		edited("\n", "\r\n", "],", "],\r\n") + "\r\n",
		edited(" ", ""),
		edited(" ", " \t\n"),
		strings.ToUpper(edited(`"keep_playing": false,`, "")),
		edited(`"version": 1,`, "", "]]", `]], "version": 1`),
		padded(saveV1, 64<<10),
	} {
		name := fileWith(t, text)
		if got := piped(t, "", "-save", name); got.status != 0 || contents(t, name) != writtenV1 {
			t.Errorf("%.200q gives %v, and is saved as\n%s", text, got, contents(t, name))
		}
		if h := resumed(t, name); h.Game != example() || h.Best != 20312 {
			t.Errorf("%.200q opens as %v", text, h)
		}
	}
}

func TestFieldsLeftOutAreZeroAndBestCoversTheScore(t *testing.T) {
	h := resumed(t, fileWith(t, `{"version": 1, "score": 8, "grid": [[0,0,0,0], [0,4,0,0], [0,0,0,0], [0,0,0,0]]}`))
	if h.Game != (Game{Grid: board(". / . 4"), Score: 8}) || h.Best != 8 {
		t.Errorf("got %v", h)
	}
}

func TestTilesMayAddUpTo262140(t *testing.T) {
	for text, valid := range map[string]bool{largest: true, "131072 131072": false} {
		if _, err := decode(History{Game: midGame(text)}.Encode()); (err == nil) != valid {
			t.Errorf("%s gives error %v", text, err)
		}
	}
}

func TestMissingOrBlankFileStartsTheSeedsGame(t *testing.T) {
	want := piped(t, "sa", "-seed", "5")
	for _, name := range []string{filepath.Join(t.TempDir(), "new"), fileWith(t, ""), fileWith(t, "\ufeff \r\n")} {
		if got := piped(t, "sa", "-seed", "5", "-save", name); got != want || resumed(t, name).Game.Moves != 2 {
			t.Errorf("got %v", got)
		}
	}
}

func TestResumedGameGoesOnAsIfNeverLeft(t *testing.T) {
	name := fileWith(t, edited("[1024, 128", "[1024, 1024"))
	first := resumed(t, name).Game
	for _, keys := range []string{"a", "p", "wd", "su"} {
		piped(t, keys, "-save", name, "-seed", "5")
	}
	want, _ := replay(t, first, "apwd")
	if got := resumed(t, name); got.Game != unmarked(want.Game) || !got.Game.KeepPlaying || got.Best != 20312 {
		t.Errorf("got %v, want %v", got, want.Game)
	}
}

func TestEachScreenIsSavedBeforeItShows(t *testing.T) {
	name := fileWith(t, "")
	p := start(t, "-seed", "1", "-save", name)
	wantSaved := func(screen string) {
		const frameAndFigures = 18
		saved := Render(resumed(t, name), "", pipe())
		if !slices.Equal(lines(saved)[:frameAndFigures], lines(screen)[:frameAndFigures]) {
			t.Errorf("the file holds\n%sbehind\n%s", saved, screen)
		}
	}
	wantSaved(p.screen())
	for _, key := range "sadurr" {
		wantSaved(p.press(key))
	}
	p.finish()
	if files, _ := os.ReadDir(filepath.Dir(name)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestOfTwoGamesTheLastToMoveKeepsItsPosition(t *testing.T) {
	name := fileWith(t, saveV1)
	idle := startSaved(t, name)
	piped(t, "w", "-save", name)
	idle.press('u')
	idle.finish()
	if got := resumed(t, name).Game; got != unmarked(example().Turn(Grid.MoveUp)) {
		t.Errorf("the file holds %v", got)
	}
}

func TestEachWriteTakesUpAHigherBest(t *testing.T) {
	for meanwhile, best := range map[string]int{
		edited("20312", "30000"): 30000,
		edited("9972", "40000"):  40000,
		edited("20312", "10000"): 20312,
		"":                       20312,
	} {
		name := fileWith(t, saveV1)
		p := startSaved(t, name)
		must(t, os.WriteFile(name, []byte(meanwhile), 0o666))
		figures, message, _ := footer(p.press('w'))
		p.finish()
		h := resumed(t, name)
		shown := strings.Contains(figures, fmt.Sprintf("Best %d ", best))
		if h.Best != best || h.Game.Grid != example().Turn(Grid.MoveUp).Grid || !shown || message != "" {
			t.Errorf("after %.200q it shows %q and %q, and saves %v", meanwhile, figures, message, h)
		}
	}
}

func wantRefused(t *testing.T, name, cause string) {
	t.Helper()
	got := piped(t, "wasd", "-save", name)
	said, named := strings.CutPrefix(got.stderr, fmt.Sprintf("2048: cannot use %q: ", name))
	jargon := regexp.MustCompile(`json:|Go |int\b|int64|bool|struct|record|marshal|\.2048-`)
	plain := named && len(lines(said)) == 1 && !jargon.MatchString(said)
	if got.status != 1 || got.stdout != "" || !plain || !strings.Contains(said, cause) {
		t.Errorf("got %v, want the cause %q", got, cause)
	}
}

// badFiles returns texts that are no saved game, by the cause that each must be refused with.
func badFiles() map[string][]string {
	const tooMany, noTiles = "1000000001", "[[0,0,0,0], [0,0,0,0], [0,0,0,0], [0,0,0,0]]"
	utf16 := strings.Join(strings.Split(saveV1, ""), "\x00") + "\x00"
	return map[string][]string{
		"save it as UTF-8": {
			"\xff\xfe" + utf16, "\xfe\xff\x00" + utf16[:len(utf16)-1], utf16, "\xff\xfe", "\x00",
			edited("score", "sc\xf6re"),
		},
		"not JSON at line 1":                 {"hello", saveV1[:30]},
		"not JSON at line 2":                 {saveV1 + "x", saveV1 + saveV1, saveV1 + "}", edited("2]]", "2],]")},
		"line 1: invalid character '“'":      {edited(`"seed"`, "“seed”")},
		"line 2: invalid character '，'":      {edited("16,", "16，")},
		`line 2: invalid character '\u00a0'`: {edited("\n ", "\n\u00a0")},
		"unexpected end":                     {strings.TrimSuffix(saveV1, "}"), `{"é`},
		"not a saved game":                   {"[]", "7", `"text"`},
		`unknown field "scroe"`:              {edited("score", "scroe")},
		"version 2 is newer": {
			edited(": 1,", ": 2,"), edited(": 1,", `: 2, "size": 5,`, "2]]", "2, 2]]"),
			`{"version": 2, "best": 900000}`, `{"grid": [[2]], "version": 2}`,
			`{"seed": "abc", "size": 5, "keep_playing": 1, "VERSION": 2}`,
		},
		`"version" must`: {
			"{}", "null", edited(`"version": 1,`, ""), edited(": 1,", ": -1,"), edited(": 1,", `: "1",`),
		},
		"4 rows of 4": {
			edited(", 2]]", "]]"), edited("2]]", "2, 0]]"),
			edited("[2, 0, 0, 0], ", ""), edited("]]", "], [0, 0, 0, 0]]"),
			edited("16", `"16"`), edited("16", "16.5"), edited("16", "null"), edited("[2, 0, 0, 0]", "null"),
			`{"version": 1, "grid": 4}`, `{"version": 1, "grid": null}`,
		},
		"is not a tile":     {edited("16", "1"), edited("16", "3"), edited("16", "-16"), edited("16", "262144")},
		"no tiles":          {`{"version": 1}`, `{"version": 1, "grid": ` + noTiles + `}`},
		"no game gets past": {edited("1024, 128", "131072, 131072")},
		"from 0 to a billion": {
			edited("556", "-1"), edited("9972", "-1"), edited("20312", "-1"),
			edited("556", tooMany), edited("9972", tooMany), edited("20312", tooMany),
		},
		`"seed" must be`:  {edited("42", "-1"), edited("42", "18446744073709551616")},
		`"score" must be`: {edited("9972", "1.5"), edited("9972", `"9972"`), edited("9972", "true")},
		"true or false":   {edited("false", "0"), edited(`"keep_playing": false`, `"KEEP_PLAYING": 1`)},
		"over 64 KiB":     {padded(saveV1, 64<<10+1), padded("", 64<<10+1)},
	}
}

func TestBadFileIsRefusedAndLeftAlone(t *testing.T) {
	for cause, texts := range badFiles() {
		for _, text := range texts {
			name := fileWith(t, text)
			wantRefused(t, name, cause)
			if contents(t, name) != text {
				t.Errorf("%.200q is changed", text)
			}
		}
	}
}

func TestFileThatGoesBadMidGameIsLeftAlone(t *testing.T) {
	for cause, texts := range badFiles() {
		for _, text := range texts {
			name := fileWith(t, saveV1)
			p := startSaved(t, name)
			must(t, os.WriteFile(name, []byte(text), 0o666))
			figures, message, _ := footer(p.press('w'))
			moved := strings.HasSuffix(figures, "Best 20312  Moves 557")
			if !moved || !strings.HasPrefix(message, "Not saved: ") || !strings.Contains(message, cause) {
				t.Errorf("%.200q shows %q and %q", text, figures, message)
			}
			if got := p.finish(); got.status != 1 || !strings.Contains(got.stderr, cause) || contents(t, name) != text {
				t.Errorf("%.200q gives %v, and becomes %.200q", text, got, contents(t, name))
			}
		}
	}
}

func TestSavingGoesOnOnceTheFileIsMendedOrGone(t *testing.T) {
	for how, mend := range map[string]func(name string) error{
		"mended": func(name string) error { return os.WriteFile(name, []byte(saveV1), 0o666) },
		"gone":   os.Remove,
	} {
		name := fileWith(t, saveV1)
		p := startSaved(t, name)
		must(t, os.WriteFile(name, []byte("{"), 0o666))
		p.press('w')
		must(t, mend(name))
		_, message, _ := footer(p.press('d'))
		want := unmarked(example().Turn(Grid.MoveUp).Turn(Grid.MoveRight))
		if h := resumed(t, name); message != "" || h.Game != want || h.Best != 20312 {
			t.Errorf("once %s it shows %q, and saves %v", how, message, h)
		}
		p.finish()
	}
}

func TestBadPlaceIsRefused(t *testing.T) {
	wantRefused(t, t.TempDir(), "not a regular file")
	noFolder := "no such file or directory"
	if runtime.GOOS == "windows" {
		noFolder = "cannot find the path"
	}
	wantRefused(t, filepath.Join(t.TempDir(), "missing", "game.json"), noFolder)
}

func TestReadOnlyFileOrFolderIsRefused(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("modes do not bind root, or Windows")
	}
	file, inFolder := fileWith(t, saveV1), fileWith(t, saveV1)
	must(t, os.Chmod(file, 0o444))
	must(t, os.Chmod(filepath.Dir(inFolder), 0o555))
	defer os.Chmod(filepath.Dir(inFolder), 0o755)
	wantRefused(t, file, "permission denied")
	wantRefused(t, inFolder, "permission denied")

	later := fileWith(t, saveV1)
	p := startSaved(t, later)
	must(t, os.Chmod(later, 0o444))
	_, message, _ := footer(p.press('w'))
	p.finish()
	if message != "Not saved: permission denied" || contents(t, later) != writtenV1 {
		t.Errorf("mid-game it shows %q, and the file holds %s", message, contents(t, later))
	}
}

// A kill could cut short a write into the old file. A hard link to that file shows whether it was written to.
func TestSavingNeverWritesIntoTheOldFile(t *testing.T) {
	name, old := fileWith(t, saveV1), filepath.Join(t.TempDir(), "old")
	must(t, os.Link(name, old))
	piped(t, "w", "-save", name)
	if contents(t, old) != saveV1 || resumed(t, name).Game.Moves != 557 {
		t.Errorf("the old file holds %s, and the new one %s", contents(t, old), contents(t, name))
	}
}

// A rename cannot cross disks, so the temporary file must lie beside the save file.
func TestSavingDoesNotUseTheSystemsTemporaryFolder(t *testing.T) {
	name, missing := fileWith(t, saveV1), filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing) // its name on Windows
	if got := piped(t, "w", "-save", name); got.status != 0 || resumed(t, name).Game.Moves != 557 {
		t.Errorf("got %v", got)
	}
}

func modeOf(t *testing.T, name string) os.FileMode {
	t.Helper()
	info, err := os.Stat(name)
	must(t, err)
	return info.Mode()
}

func TestNewSaveFileGetsTheUsersUsualMode(t *testing.T) {
	name := filepath.Join(t.TempDir(), "new")
	piped(t, "sa", "-seed", "1", "-save", name)
	if got, want := modeOf(t, name), modeOf(t, fileWith(t, "")); got != want {
		t.Errorf("the mode is %v, want %v", got, want)
	}
}

// wantSavedThrough fails unless link still leads to target, which has the given mode and number of moves.
func wantSavedThrough(t *testing.T, link, target string, mode os.FileMode, moves int) {
	t.Helper()
	if to, _ := os.Readlink(link); to != target || modeOf(t, target) != mode || resumed(t, target).Game.Moves != moves {
		t.Errorf("the link leads to %q, and the file has mode %v", to, modeOf(t, target))
	}
}

func TestLinkStaysALinkAndModeStays(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	for _, target := range []string{fileWith(t, ""), filepath.Join(t.TempDir(), "not yet there")} {
		link := filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(target, link))
		piped(t, "s", "-seed", "1", "-save", link)
		must(t, os.Chmod(target, 0o640))
		piped(t, "a", "-save", link)
		wantSavedThrough(t, link, target, 0o640, 2)
	}
}

func TestLinkAndModeSetMidGameStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	name, target := fileWith(t, saveV1), filepath.Join(t.TempDir(), "moved")
	p := startSaved(t, name)
	must(t, os.Rename(name, target))
	must(t, os.Symlink(target, name))
	must(t, os.Chmod(target, 0o600))
	p.press('w')
	p.finish()
	wantSavedThrough(t, name, target, 0o600, 557)
}

// unresolvableFolder returns a folder that works, but on which filepath.EvalSymlinks fails, as it does on
// a Windows junction. Its path is a chain of links that, spelled out, is longer than the system allows.
func unresolvableFolder(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links")
	}
	folder, long := t.TempDir(), strings.Repeat("x", 250)
	for range 20 {
		must(t, os.Mkdir(filepath.Join(folder, long), 0o777))
		must(t, os.Symlink(long, filepath.Join(folder, "link")))
		folder = filepath.Join(folder, "link")
	}
	if _, err := filepath.EvalSymlinks(folder); err == nil {
		t.Fatal("the folder can be resolved")
	}
	return folder
}

func TestPathThatCannotBeResolvedIsSavedToAsGiven(t *testing.T) {
	name := filepath.Join(unresolvableFolder(t), "game.json")
	if got := piped(t, "sa", "-seed", "1", "-save", name); got.status != 0 || resumed(t, name).Game.Moves != 2 {
		t.Errorf("got %v", got)
	}
}

func TestLinkThatCannotBeResolvedIsRefusedAndStaysALink(t *testing.T) {
	target, link := filepath.Join(unresolvableFolder(t), "game.json"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(target, []byte(saveV1), 0o666))
	must(t, os.Symlink(target, link))
	wantRefused(t, link, "name the file itself")
	if to, _ := os.Readlink(link); to != target || contents(t, target) != saveV1 {
		t.Errorf("the link leads to %q, and the file holds %s", to, contents(t, target))
	}
}

// cutOff starts a saved game, and then takes its folder away until mend is called.
func cutOff(t *testing.T, name string) (p *program, mend func()) {
	t.Helper()
	p = startSaved(t, name)
	folder, away := filepath.Dir(name), filepath.Join(t.TempDir(), "away")
	must(t, os.Rename(folder, away))
	return p, func() { must(t, os.Rename(away, folder)) }
}

func TestFailingWriteIsShownAndReportedOnLeaving(t *testing.T) {
	name := fileWith(t, saveV1)
	p, mend := cutOff(t, name)
	for _, key := range "wuw" {
		_, message, _ := footer(p.press(key))
		if !strings.HasPrefix(message, "Not saved: ") || strings.Contains(message, filepath.Dir(name)) {
			t.Errorf("after %c it shows %q", key, message)
		}
	}
	if _, message, _ := footer(p.press('x')); message != "Press x again to exit" {
		t.Errorf("%q hides the question", message)
	}
	got := p.finish()
	mend()
	reported := strings.HasPrefix(got.stderr, fmt.Sprintf("2048: cannot save to %q: ", name))
	if got.status != 1 || !reported || resumed(t, name).Game != example() {
		t.Errorf("got %v, and the file holds %s", got, contents(t, name))
	}
}

func TestLeavingUnsavedTriesOnceMore(t *testing.T) {
	name := fileWith(t, saveV1)
	p, mend := cutOff(t, name)
	p.press('w')
	mend()
	got := p.finish()
	if got.status != 0 || got.stderr != "" || resumed(t, name).Game != unmarked(example().Turn(Grid.MoveUp)) {
		t.Errorf("got %v, and the file holds %s", got, contents(t, name))
	}
}

func TestFolderPutInTheFilesPlaceIsLeftAlone(t *testing.T) {
	name := fileWith(t, saveV1)
	p := startSaved(t, name)
	must(t, os.Remove(name))
	must(t, os.Mkdir(name, 0o777))
	p.press('w')
	got := p.finish()
	files, _ := os.ReadDir(filepath.Dir(name))
	if got.status != 1 || !strings.Contains(got.stderr, "not a regular file") || len(files) != 1 {
		t.Errorf("got %v, leaving %v", got, files)
	}
}

func FuzzSave(f *testing.F) {
	f.Add(saveV1, "wasdu")
	f.Add(edited("556", "1000000000", "9972", "1000000000", "42", "18446744073709551615"), "wsad")
	const topRows = `{"version":1,"grid":[[65536,65536,65536,32768],[2048,4096,8192,16384],[1024,512,256,128],`
	f.Add(topRows+`[8,16,32,64]]}`, "p")
	f.Add(topRows+`[0,16,32,64]]}`, "pasdwasdw")
	f.Add("", "")
	f.Add(edited(`"seed"`, "“seed”"), "")
	f.Add("\xff\xfe{\x00}\x00", "")
	f.Add(`{"grid": [[2]], "version": 2}`, "")
	f.Fuzz(func(t *testing.T, text, keys string) {
		h, err := decode(text)
		if err != nil || h.Game == (Game{}) {
			return
		}
		played, _ := replayIn(t, colourTerminal(), h.Game, keys)
		for _, want := range []History{h, played} {
			got, err := decode(want.Encode())
			if err != nil || got.Game != unmarked(want.Game) || got.Best != want.Best {
				t.Fatalf("%v comes back as %v, error %v", want.Game, got.Game, err)
			}
		}
	})
}
