package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	up    = "\x1b[A"
	down  = "\x1b[B"
	right = "\x1b[C"
	left  = "\x1b[D"

	// Boards that a move left takes to each banner.
	nearVictory = "1024 1024 8 16 / 2 4 32 64 / 4 8 2 4 / 2 4 8 2"
	nearFailure = ". 8 16 128 / 2 4 32 64 / 4 8 2 4 / 2 4 8 2"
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

func allMoves() []Move {
	return []Move{Grid.MoveLeft, Grid.MoveDown, Grid.MoveRight, Grid.MoveUp}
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

func TestEveryLineInEveryDirection(t *testing.T) {
	const values = 18 // the empty cell, and 2 to 131072
	for n := range values * values * values * values {
		var line [size]int
		for i, digits := 0, n; i < size; i, digits = i+1, digits/values {
			line[i] = 1 << (digits % values) &^ 1
		}
		merged, wantPoints := mergeByRuns(line)
		for lane := range size {
			// lay lays a line along the lane, once for each of allMoves, from that move's edge.
			lay := func(line [size]int) (g [4]Grid) {
				for i, tile := range line {
					g[0][lane][i], g[1][3-i][lane], g[2][lane][3-i], g[3][i][lane] = tile, tile, tile, tile
				}
				return g
			}
			from, want := lay(line), lay(merged)
			for m, move := range allMoves() {
				if got, points := move(from[m]); got != want[m] || points != wantPoints {
					t.Fatalf("move %d of%vgives %d points and%vwant %d and%v", m, from[m], points, got, wantPoints, want[m])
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
			move := allMoves()[random.IntN(4)]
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
	last := 2
	randomTurns(1000, func(before Game, move Move, after Game) {
		if after == before {
			return
		}
		slid, _ := move(before.Grid)
		empty := slices.DeleteFunc([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
			func(i int) bool { return slid[i/size][i%size] != 0 })
		tries[len(empty)]++
		hits[len(empty)][slices.Index(empty, added(slid, after.Grid)[0])]++
		tile := sum(after.Grid) - sum(slid)
		dealt[last][tile]++
		last = tile
	})
	for _, last := range []int{2, 4} {
		wantOdds(t, fmt.Sprint("fours after a ", last), dealt[last][4], dealt[last][2]+dealt[last][4], 0.1)
	}
	for empty := 2; empty < size*size; empty++ {
		for i := range empty {
			wantOdds(t, fmt.Sprintf("empty cell %d of %d", i+1, empty), hits[empty][i], tries[empty], 1/float64(empty))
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

←↑↓→ move  r restart  x exit
`

func example() History {
	grid := board("2 . . . / 16 4 . . / 32 8 . 2 / 1024 128 4 2")
	return History{Game: Game{Grid: grid, Seed: 42, Moves: 556, Score: 9972}, Best: 20312}
}

func render(v View, w Window) string {
	var screen bytes.Buffer
	Render(&screen, v, w)
	return screen.String()
}

func TestExactScreen(t *testing.T) {
	if got := render(View{History: example()}, Window{}); got != exampleScreen {
		t.Errorf("got\n%s", got)
	}
}

// Loop

func TestWholeGameThroughTheLoop(t *testing.T) {
	want := NewGame(1)
	for range 200 {
		for _, move := range allMoves() {
			want = want.Turn(move)
		}
	}
	var out strings.Builder
	s := session{in: strings.NewReader(strings.Repeat(left+down+right+up, 200) + "R\x03"), out: &out}
	s.Game = NewGame(1)
	err := s.play(func() Window { return Window{} })
	if err != nil || !strings.Contains(out.String(), failureBanner) || s.Best != want.Score || s.Game != NewGame(2) {
		t.Errorf("ends with %v, error %v", s.History, err)
	}
}
