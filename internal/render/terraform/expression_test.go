package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExpressionsAgreeWithTerraform(t *testing.T) {
	data, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		expr, want, _ := strings.Cut(pair, "\n")
		same(t, expr, renderArchive(t, probe("jsonencode("+expr+")")).probed(), "'"+want+"'")
	}
}

const declarations = `
variable "u" {}
variable "text" { type = string }
variable "password" {
  default   = "hunter2"
  sensitive = true
}
locals {
  ping = local.pong
  pong = local.ping
}
resource "aws_db_instance" "db" {
  engine = "postgres"
  tags   = { team = "shop" }
}
resource "kubernetes_secret" "login" {
  metadata { name = "login" }
  data = { key = "abc" }
}
resource "kubernetes_namespace_v1" "each" {
  for_each = toset(["a", "b"])
  metadata { name = "ns-${each.key}" }
}
`

func TestWhatIsKnownStaysKnown(t *testing.T) {
	for expr, want := range map[string]string{
		`[local.ping, local.missing, data.a.b.c, timestamp(), uuid(), terraform.workspace]`: "[? ? ? ? ? ?]",
		`{a = 1, b = {}.missing, c = "x${null}"}`:                                           "{a:1 b:? c:?}",
		`{(var.u) = 1}`: "?",
		`[var.u ? 1 : 1, var.u ? 1 : 2, true ? 1 : var.u]`:                                                       "[1 ? 1]",
		`[var.u && false, var.u || true, var.u && true]`:                                                         "[false true ?]",
		`[var.u == 1, "a${var.u}" == "b", upper("a${var.u}")]`:                                                   "[? ? ?]",
		`merge({a = var.u}, {b = 2})`:                                                                            "{a:? b:2}",
		`merge(var.u, {b = 2})`:                                                                                  "?",
		`[lookup({a = 1, b = var.u}, "a"), length([var.u]), keys({a = var.u})]`:                                  "[1 1 ['a']]",
		`[contains([var.u, 1], 1), contains([var.u], 1), length(toset([var.u, "a"]))]`:                           "[true ? ?]",
		`[for x in ["a", "b", 1] : [contains(toset(["a", "1"]), x), contains(toset(["a", var.text]), x)]]`:       "[[true true] [false ?] [false false]]",
		`["1" ? "y" : "n", "false" ? "y" : "n", try("yes" ? 1 : 2, 0), try(1 ? 1 : 2, 0), try(null ? 1 : 2, 0)]`: "['y' 'n' 0 0 0]",
		`[flatten([var.text, ["a"]]), flatten([var.u])]`:                                                         "[[? 'a'] ?]",
		`[tomap({a = "x", b = var.u}), tolist([1, "a", var.u])[1]]`:                                              "[{a:'x' b:?} 'a']",
		`[[for x in [1, var.u] : x], [for x in [1] : x if var.u]]`:                                               "[[1 ?] ?]",
		`[try(var.u.a, 1), try(timestamp(), 1), try({a = var.u, b = 1}, 2), can(var.u)]`:                         "[? ? {a:? b:1} ?]",

		`[aws_db_instance.db.engine, aws_db_instance.db.tags.team, try(aws_db_instance.db.address, "none")]`: "['postgres' 'shop' ?]",
		`[for ns in kubernetes_namespace_v1.each : [ns.id, try(ns.metadata[0].uid, "none")]]`:                "[['ns-a' ?] ['ns-b' ?]]",
		`values(kubernetes_namespace_v1.each)[*].metadata.0.name`:                                            "['ns-a' 'ns-b']",

		`yamldecode("a: x-${var.u}\nb: 1\nc: '${var.u}'")`:                                "{a:? b:1 c:?}",
		`yamldecode("a:\n  ${var.u}: 1\nb: 1")`:                                           "{a:? b:1}",
		`yamldecode("a:\n  ${indent(2, yamlencode({b = var.u, c = 1}))}")`:                "{a:{b:? c:1}}",
		`yamldecode(replace(trimspace(format(" a: %s\nb: OLD", var.u)), "OLD", "new"))`:   "{a:? b:'new'}",
		`yamldecode("a: 1\n%{if var.u}b: 2\n%{endif}c: 3")`:                               "?",
		`[for doc in split("\n---\n", "a: ${var.u}\n---\nb: 1") : yamldecode(doc)]`:       "[{a:?} {b:1}]",
		`jsondecode(jsonencode({a = var.u, b = [1]}))`:                                    "{a:? b:[1]}",
		`[split(",", "a,${var.u}"), yamldecode(var.u), yamldecode(upper("a: ${var.u}"))]`: "[? ? ?]",

		`[var.password, "a:${var.password}", upper(var.password), nonsensitive(var.password)]`:                          "[!'hunter2' !'a:hunter2' !'HUNTER2' 'hunter2']",
		`[base64encode(var.password), substr(var.password, 0, 2), split("n", var.password)]`:                            "[!'aHVudGVyMg==' !'hu' [!'hu' !'ter2']]",
		`[kubernetes_secret.login.data.key, kubernetes_secret.login.metadata[0].name]`:                                  "[!'abc' 'login']",
		`[keys({(var.password) = 1}), keys({for p in [var.password] : p => 1}), keys(transpose({a = [var.password]}))]`: "[[!'hunter2'] [!'hunter2'] [!'hunter2']]",
		`basename(abspath(var.password))`:                                   "!'hunter2'",
		`merge({a = var.password}, {b = "x"})`:                              "{a:!'hunter2' b:'x'}",
		`yamldecode("a: u:${var.password}@db\nb: x")`:                       "{a:!'u:hunter2@db' b:'x'}",
		`yamldecode(yamlencode({a = var.password, b = "x"})).a`:             "!'hunter2'",
		`yamldecode(yamlencode({a = var.password, b = "x"})).b`:             "'x'",
		`yamldecode("a: ${base64encode(var.password)}\nb: ${var.u}\nc: x")`: "{a:!'aHVudGVyMg==' b:? c:'x'}",
		`yamldecode(replace("a: ${var.password}", "2", "3"))`:               "{a:!'hunter3'}",
		`yamldecode("a:\n  ${sensitive("token: abcdef")}\nb: x")`:           "{a:{token:!'abcdef'} b:'x'}",
		`[for k, v in sensitive({name = 1}) : k]`:                           "[!'name']",
		`nonsensitive([for k, v in sensitive({name = 1}) : k])`:             "['name']",
	} {
		same(t, expr, renderArchive(t, declarations+probe(expr)).probed(), want)
	}
}

func TestSearchingASetIsOneStep(t *testing.T) {
	got := renderArchive(t, `locals {
  names = flatten([for a in range(10) : [for b in range(500) : "${a}-${b}"]])
  most  = setsubtract(local.names, ["0-0"])
}`+probe(`[for name in local.names : [name, length(local.most)] if !contains(local.most, name)]`))
	got.wantTrouble()
	same(t, "names", got.probed(), "[['0-0' 4999]]")
}

func TestFiles(t *testing.T) {
	const files = `
-- data/a.txt --
A
-- data/sub/b.txt --
-- data/t.tpl --
%{ for p in ports ~}
- ${p}
%{ endfor ~}
-- data/one.tpl --
{a: ${a}, b: 2}
-- .terraform/environment --
prod
-- data/locked.txt --
` + "\x00GITCRYPT\x00x\n"
	for expr, want := range map[string]string{
		`[chomp(file("${path.module}/data/a.txt")), filebase64("data/a.txt"), filemd5("data/sub/b.txt")]`: "['A' 'QQo=' 'd41d8cd98f00b204e9800998ecf8427e']",
		`[fileexists("data/a.txt"), fileexists("none"), try(file("none"), "missing")]`:                    "[true false 'missing']",
		`[fileset("data", "{a,b}.*"), fileset(".", "data/**/b.txt"), fileset("none", "*")]`:               "[['a.txt'] ['data/sub/b.txt'] []]",
		`yamldecode(templatefile("data/t.tpl", {ports = [1, var.u]}))`:                                    "[1 ?]",
		`yamldecode(templatefile("data/one.tpl", var.u))`:                                                 "{a:? b:2}",
		`try(templatefile("data/t.tpl", {}), "no ports")`:                                                 "'no ports'",
		`[try(file(".terraform/environment"), "fails"), fileset(".", "**/environment")]`:                  "[? []]",
		`try(file("data/locked.txt"), "fails")`:                                                           "?",
	} {
		got := renderArchive(t, declarations+probe(expr)+files)
		same(t, expr, got.probed(), want)
		got.wantTrouble()
	}
}

func TestFilesOutsideAreNotRead(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(outside, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := renderArchive(t, probe(fmt.Sprintf(`[try(file(%[1]q), "fails"), fileexists(%[1]q), fileset(dirname(%[1]q), "*")]`, filepath.ToSlash(outside))))
	same(t, "values", got.probed(), "[? ? ?]")
	got.wantTrouble("unchecked main.tf:3 .*outside the repository")
}

func FuzzExpression(f *testing.F) {
	for _, expr := range []string{`[for x in range(3) : "a${x}"]`, `yamldecode("a: ${var.u}")`, `format("%5s", var.password)`, `toset([null, 1])[*]`} {
		f.Add(expr)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		for _, finding := range renderArchive(t, declarations+probe(strings.ReplaceAll(expr, "\n-- ", ""))).Findings {
			if strings.Contains(finding.Message, "clustervet failed") || finding.Line < 1 {
				t.Error(finding)
			}
		}
	})
}
