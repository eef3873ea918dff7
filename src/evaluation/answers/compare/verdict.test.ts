import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compareBareAnswers } from "./verdict.js";

/** Each line is a gold answer, `==` or `!=` between double spaces, and a found one. */
const CASES: Record<string, string> = {
  numbers: String.raw`
    073  ==  $73$
    12500  ==  12,500
    12500  ==  12,\!500
    12{,}500  ==  12\,500.00
    1,000  !=  1
    1,000  !=  0, 1
    1,000  !=  1.0
    (3,500)  ==  (3, 500)
    (3,500)  !=  (500, 3)
    (1000, 2)  ==  (1,000, 2)
    120,240  ==  240, 120
    4.25  ==  4,25
    23  !=  2 3
    .5  ==  \frac12
    -7  ==  −７
    -7  !=  7
    0  !=  10^{-12}
    0  !=  e^{-200}
    0  ==  \sin\pi
    10^{20}  !=  10^{20}+1
    2^{3000}-1  !=  2^{3000}-2
    2^{3000}  ==  4^{1500}
    1  !=  1+10^{-60}
    1  !=  \cos(10^{-30})
    10^{30}  !=  \sqrt{10^{60}+1}
    1  ==  10^{80}+1-10^{80}
    0.1234567890123456  !=  0.1234567890123457
    9007199254740993  !=  9007199254740992.0
    1024  ==  2^10
    6.02\times10^{23}  ==  6.02e23
    0.0015  ==  1.5 x 10^-3
    500  ==  1/2\times10^{3}
    1e-400  !=  0
    3000000  ==  3 million
    3  !=  3 million
    25000  ==  2.5万
    \frac{7}{2}  ==  3\frac12
    \frac{7}{2}  ==  3 1/2
    -3.5  ==  -3½
    \frac32  !=  3\frac{1}{2}
    \frac{1}{7}  ==  0.\overline{142857}
    \frac16  ==  0.1\dot{6}
    \frac13  ==  0.333...
    2  ==  \frac8{4}
    42  ==  forty-two
    3  ==  3rd
    3  !=  3 or 4
    3  !=  \pm 3
    3  !=  \text{at least } 3
    3  !=  3 \text{ or more}
    3  !=  x > 3
    3  !=  x \neq 3
    3  !=  3!
    \frac10  !=  \frac20
    \infty  ==  +\infty
    \infty  !=  -\infty`,
  rounding: String.raw`
    \frac23  ==  0.666667
    \frac23  !=  0.666666
    \frac23  !=  0.67
    \pi  ==  3.14159
    \pi  !=  3.14
    \pi  !=  \frac{355}{113}
    0.667  ==  \frac23
    0.7  !=  \frac23
    1.41  !=  1.414
    1+10^{-12}  !=  1.000000
    \sqrt2  ==  \sqrt{2} \approx 1.41`,
  expressions: String.raw`
    \dfrac{\sqrt3}{3}  ==  1/\sqrt{3}
    \frac{\sqrt2}{2}  ==  sqrt(2)/2
    \frac{\sqrt2}{2}  ==  √2/2
    2\sqrt3  ==  √(12)
    \sqrt{3+2\sqrt2}  ==  1+\sqrt2
    -2  ==  \sqrt[3]{-8}
    4  ==  8^(2/3)
    2\pi  ==  2*pi
    2\pi  ==  2π
    2\pi  !=  2
    2  !=  2x
    2  !=  2m
    x^2  ==  x**2
    x^2+y^2  ==  y**2 + x**2
    (x+1)^2  ==  x²+2x+1
    (x+1)^2  !=  x^2+1
    x  !=  y
    x  !=  \sqrt{x^2}
    |x-20|  !=  20-x
    x+10^{-30}  !=  x
    xy  ==  yx
    \pi r^2  ==  r^2\pi
    \sqrt{ab}  ==  \sqrt a\sqrt b
    \sqrt{x-50}  ==  (x-50)^{1/2}
    \frac{x^2-1}{x-1}  ==  x+1
    \frac{x}{2}  ==  1/2 x
    \sin 2x  ==  2\sin x\cos x
    1  ==  sin(x)^2 + cos(x)^2
    \sec x  ==  \frac{1}{\cos x}
    \frac12  ==  \sin 30^\circ
    \frac\pi4  ==  \tan^{-1}(1)
    \frac\pi4  ==  \operatorname{arccot} 1
    3  ==  \log_2 8
    2  ==  \log_{3}9
    \log_3 5  ==  \frac{\ln 5}{\ln 3}
    2\ln 3  ==  ln(9)
    \ln 2  ==  log(2)
    2  ==  \log 100
    \frac{\ln 2}{2}  ==  \ln 2/2
    e^2  ==  exp(2)
    120  ==  \binom{10}{3}
    \binom{n}{2}  ==  \frac{n(n-1)}{2}
    n!  ==  n(n-1)!
    6  ==  \gcd(12, 18)
    \lceil n/2\rceil  ==  \lfloor (n+1)/2\rfloor
    \lfloor n/2\rfloor  !=  \lceil n/2\rceil
    \lfloor x\rfloor  !=  x
    (-1)^n  ==  (-1)^{n+2}
    (-1)^n  !=  (-1)^{n+1}
    \sum_{k=1}^{n} k  ==  \frac{n^2+n}{2}
    a_1+a_{n+1}^2  ==  a_{1+n}^2+a_{1}
    a_1  !=  a_2
    f(2)  !=  2f
    \gamma+G  ==  G+\gamma
    k\pi+\frac\pi2, k\in\mathbb{Z}  ==  \frac{\pi}{2}+n\pi
    k\pi  !=  2n\pi
    3+4i  ==  4i+3
    3+4i  !=  3-4i
    i  ==  \frac{1+i}{1-i}
    2i  ==  \sqrt{-4}
    -1  ==  e^{i\pi}
    1+\sqrt3 i  ==  2e^{i\pi/3}
    \int_0^1 x\,dx  !=  \int_0^2 x\,dx`,
  units: String.raw`
    5\text{ cm}  ==  5
    5  ==  5cm
    5\text{ cm}  ==  5 centimeters
    5\text{ cm}  !=  5\text{ m}
    5\text{ cm}  !=  5m
    5\text{ m}  ==  5m
    5\text{ cm}  !=  5\text{ kg}
    5\text{ cm}^2  !=  5\text{ cm}
    5\text{ cm}^2  ==  5 square centimetres
    1.5\text{ m}  ==  150 cm
    60 mph  ==  60 \text{ miles per hour}
    9.8  ==  9.8\,\mathrm{m/s^2}
    4\pi  ==  4\pi \text{ square units}
    18  ==  \$18.00
    18  ==  18 eggs
    90 minutes  ==  1 hour 30 minutes
    \$18  !=  18 cents
    5 km east  !=  5 km west
    12  ==  12个
    3米  !=  3厘米
    35\%  ==  35
    35\%  ==  0.35
    \frac{7}{20}  ==  35 percent
    35\%  !=  0.35\%
    45^\circ  ==  45 degrees
    45^\circ  ==  \frac\pi4
    45^\circ  !=  45 radians
    30.5^\circ  ==  30^\circ 30'
    20^\circ C  !=  20^\circ F
    20  ==  20℃
    101_2  ==  101_{2}
    101_2  ==  101
    101_2  !=  101_3
    3:15 \text{ p.m.}  ==  3:15 PM
    3:15 \text{ p.m.}  ==  15:15
    3:15 \text{ p.m.}  !=  3:15 am
    4:30  !=  2:15
    3:4  ==  6:8
    3:4  !=  4:3
    1:2:3  ==  2:4:6`,
  collections: String.raw`
    1, 2, 3  ==  3, 1 \text{ and } 2
    1, 2, 3  !=  1, 2
    1, 1, 2  !=  1, 2, 2
    \{1,2\}  ==  \{2, 1\}
    \{1,2\}  !=  (1, 2)
    (1,2)  !=  (2,1)
    (1,2)  !=  [1,2]
    (1,2,3)  ==  \langle 1,2,3\rangle
    (1,2),(3,4)  ==  \{(3,4),(1,2)\}
    (1,2),(3,4)  !=  (1,4),(3,2)
    2\pm\sqrt5  ==  2-\sqrt5, 2+\sqrt5
    \frac{1\pm\sqrt5}{2}  !=  \frac{1+\sqrt5}{2}
    -4, 4  ==  x = ±4
    -4, 6  ==  x=6 \text{ or } x=-4
    x_1=1, x_2=2  ==  x_1=2, x_2=1
    x=1, y=2  ==  y=2, x=1
    x=1, y=2  !=  x=2, y=1
    x=1, y=2  !=  2, 1
    x=1, y=2  ==  (x,y)=(1,2)
    x=1, y=2  !=  (x,y)=(2,1)
    (1,2)  ==  y=2, x=1
    (1,2)  ==  \begin{cases}x=1\\y=2\end{cases}
    \emptyset  ==  \text{no solution}
    \varnothing  ==  \{\}
    \emptyset  !=  0
    0  !=  \emptyset
    7  !=  \text{no solution}
    (1,2)  !=  \{\}
    x>1  !=  \emptyset
    7  !=  or
    \begin{pmatrix}1&\frac12\\0&2\end{pmatrix}  ==  \begin{bmatrix} 1 & 0.5 \\ 0 & 2 \end{bmatrix}
    \begin{pmatrix}1&2\\3&4\end{pmatrix}  ==  [[1,2],[3,4]]
    \begin{pmatrix}1&2\\3&4\end{pmatrix}  !=  \begin{pmatrix}1&3\\2&4\end{pmatrix}
    \begin{pmatrix}1&2\\3&4\end{pmatrix}  !=  (1,2,3,4)
    \begin{pmatrix}2&4\\6&8\end{pmatrix}  ==  2\begin{pmatrix}1&2\\3&4\end{pmatrix}
    \begin{pmatrix}1\\2\end{pmatrix}  !=  \begin{pmatrix}1&2\end{pmatrix}
    \begin{pmatrix}4\\9\end{pmatrix}  ==  \begin{pmatrix}1&2\\3&4\end{pmatrix}\begin{pmatrix}1\\2\end{pmatrix}-\begin{pmatrix}1\\2\end{pmatrix}
    \begin{pmatrix}1\\2\end{pmatrix}, \begin{pmatrix}3\\4\end{pmatrix}  ==  (3,4), (1,2)
    \begin{pmatrix}a\\b\end{pmatrix}  ==  A = (a, b)`,
  relations: String.raw`
    x=5  ==  5
    x=5  ==  5=x
    x=5  !=  y=5
    113  ==  m+n=113
    x+y=4  !=  4
    4=x+y  !=  x+y
    y=2x+3  ==  4x-2y+6=0
    y=2x+3  !=  y=2x-3
    y=2x+3  ==  f(x)=3+2x
    f(x)=x^2  ==  f(t)=t^2 \text{ for all } t
    \frac{x^2}{4}+y^2=1  ==  x^2+4y^2=4
    x^2+y^2=1  !=  x^2-y^2=1
    x<2  ==  2>x
    x<2  ==  -3x>-6
    x<2  !=  x\le2
    x<2  !=  y<2
    (2,5]  ==  2<x\le5
    (2,5]  ==  x>2 \text{ and } x\le5
    (2,5]  !=  x>2 \text{ or } x\le5
    (2,5]  !=  2\le x<5
    [3,\infty)  ==  x >= 3
    [3,\infty)  ==  [3, inf)
    (-\infty,1)\cup(4,\infty)  ==  x>4 \text{ or } x<1
    (-\infty,1)\cup(4,\infty)  ==  (4,+∞) U (-∞,1)
    (-\infty,1)\cup(1,\infty)  ==  x\ne1
    \mathbb{R}\setminus\{1\}  ==  \{x \mid x\neq 1\}
    (-\infty,\infty)  ==  \text{all real numbers}
    [0,1]\cup[1,2]  ==  [0,2]
    [0,1)\cup(1,2]  !=  [0,2]
    [0,1)\cup(1,2]  ==  [0,2]-\{1\}
    (-3,3)  ==  |x|<3
    (0,\infty)  !=  (10^{-50},\infty)
    [a,\infty)  ==  x\ge a`,
  "words and choices": String.raw`
    \text{west}  ==  West
    \text{east}  !=  seat
    \text{no}  !=  on
    \text{Maria}  !=  Maria or Ben
    \text{(C)}  ==  C
    C  ==  c
    C  ==  \textbf{(C) } 12
    C  ==  C. the third
    \textbf{(C)}\ 12  ==  12
    12  ==  (C) 12
    C  !=  D
    C  !=  C or D
    C  !=  (C), (D)
    C  !=  2C
    A  !=  A+1
    ACD  ==  A, C, D
    ACB  !=  ABC
    奇函数  !=  偶函数`,
};

describe.each(Object.entries(CASES))("%s", (_, table) => {
  const rows = table.trim().split("\n");
  it.each(rows.map((row) => row.trim()))("%s", (row) => {
    const [gold, sign, found] = row.split("  ");
    expect(compareBareAnswers(gold, found)).toBe(sign === "==" ? "same" : "different");
  });
});

it.each([
  "9^{9^{9^9}}",
  "100000!",
  String.raw`\sum_{k=1}^{10^{12}} k`,
  String.raw`\binom{10^9}{10^8}`,
  "e^{e^{e^9}}",
  `${"{".repeat(99)}2${"}".repeat(99)}`,
])("leaves %s undecided by its size alone", (found) => expect(compareBareAnswers("5", found)).toBe("undecided"));

it("tells fractions apart exactly", () => {
  const positive = fc.bigInt(1n, 10n ** 40n);
  fc.assert(
    fc.property(positive, positive, positive, (top, bottom, factor) => {
      const gold = `\\frac{${top}}{${bottom}}`;
      expect(compareBareAnswers(gold, `${top * factor}/${bottom * factor}`)).toBe("same");
      expect(compareBareAnswers(gold, `${top * factor + 1n}/${bottom * factor}`)).toBe("different");
    }),
  );
});

it("knows a product from its expansion, and from one that is off by one", () => {
  const small = fc.integer({ min: -50, max: 50 });
  fc.assert(
    fc.property(small, small, (a, b) => {
      expect(compareBareAnswers(`(x+${a})(x+${b})`, `x^2+${a + b}x+${a * b}`)).toBe("same");
      expect(compareBareAnswers(`(x+${a})(x+${b})`, `x^2+${a + b}x+${a * b + 1}`)).toBe("different");
    }),
    { numRuns: 50 },
  );
});

it("gives a verdict on any jumble of notation", () => {
  const pieces =
    String.raw`\frac \sqrt \pm \text \binom \sum_ \log_ \sin \gcd( \infty \begin{pmatrix} \end{pmatrix} \\ \{ \} { } ( ) [ ] ^ _ , ; : = < ∈ ∪ | ! % ° . - / & 0 1 25 x n i A cm or`.split(
      " ",
    );
  const jumble = fc.array(fc.constantFrom(...pieces, " "), { maxLength: 9 }).map((all) => all.join(""));
  fc.assert(
    fc.property(fc.oneof(jumble, fc.constantFrom("2", "x>1", "(1,2)", "1.25")), jumble, (gold, found) => {
      expect(["same", "different", "undecided"]).toContain(compareBareAnswers(gold, found));
    }),
    { numRuns: 1000 },
  );
});
