package helm

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
	"time"
)

// clock is the time at which every release is rendered.
var clock = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

// dice gives one release the same "random" values in every run.
type dice struct {
	*rand.Rand
	guard *guard
}

func (d dice) text(alphabet string) func(int) string {
	return func(length int) string {
		d.guard.allowItems(0, length, 1)
		out := make([]byte, max(length, 0))
		for i := range out {
			out[i] = alphabet[d.IntN(len(alphabet))]
		}
		return string(out)
	}
}

// pem looks like a key or a certificate, and is none.
func (d dice) pem(kind string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte("a stand-in " + d.text(letters)(37))}))
}

// repeatableFuncs replace the template functions that depend on the clock, the
// time zone, chance, or the order of a Go map.
func repeatableFuncs(seed string, g *guard) template.FuncMap {
	d := dice{rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))), g}
	hex := d.text(digits + "abcdef")
	bcrypt := func(string) string { return "$2a$10$" + d.text(letters+digits)(53) }
	newCertificate := func(...any) certificate { return certificate{d.pem("CERTIFICATE"), d.pem("RSA PRIVATE KEY")} }
	funcs := template.FuncMap{
		"randAlpha":    d.text(letters),
		"randAlphaNum": d.text(letters + digits),
		"randAscii":    d.text(letters + digits),
		"randNumeric":  d.text(digits),
		"randInt":      func(from, to int) int { return from + d.IntN(to-from) },
		"randBytes":    func(length int) string { return base64.StdEncoding.EncodeToString([]byte(d.text(letters)(length))) },
		"uuidv4":       func() string { return fmt.Sprintf("%s-%s-4%s-8%s-%s", hex(8), hex(4), hex(3), hex(3), hex(12)) },
		"shuffle": func(text string) string {
			runes := []rune(text)
			d.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},

		"bcrypt":        bcrypt,
		"htpasswd":      func(user, password string) string { return user + ":" + bcrypt(password) },
		"genPrivateKey": func(string) string { return d.pem("RSA PRIVATE KEY") },
		"buildCustomCert": func(cert, key string) (certificate, error) {
			certPEM, _ := base64.StdEncoding.DecodeString(cert)
			keyPEM, _ := base64.StdEncoding.DecodeString(key)
			return certificate{string(certPEM), string(keyPEM)}, nil
		},
		"encryptAES": encryptAES,

		"keys": func(dicts ...map[string]any) []string {
			keys := []string{}
			for _, dict := range dicts {
				keys = append(keys, slices.Sorted(maps.Keys(dict))...)
			}
			return keys
		},
		"values": func(dict map[string]any) []any {
			values := []any{}
			for _, key := range slices.Sorted(maps.Keys(dict)) {
				values = append(values, dict[key])
			}
			return values
		},
	}
	for name := range strings.FieldsSeq("genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey") {
		funcs[name] = newCertificate
	}
	maps.Copy(funcs, clockFuncs())
	return funcs
}

// encryptAES is sprig's cipher, which decryptAES reads, with a fixed initial vector.
func encryptAES(password, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	key := make([]byte, 32)
	copy(key, password)
	block, err := aes.NewCipher(key)
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(text)%aes.BlockSize
	out := append(make([]byte, aes.BlockSize), text+strings.Repeat(string(rune(padding)), padding)...)
	cipher.NewCBCEncrypter(block, out[:aes.BlockSize]).CryptBlocks(out[aes.BlockSize:], out[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(out), nil
}

func clockFuncs() template.FuncMap {
	inZone := func(layout string, date any, zone string) string {
		location, err := time.LoadLocation(zone)
		if err != nil || zone == "Local" {
			location = time.UTC
		}
		return asTime(date).In(location).Format(layout)
	}
	return template.FuncMap{
		"now":            func() time.Time { return clock },
		"ago":            func(date any) string { return clock.Sub(asTime(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return inZone(layout, date, "UTC") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"mustToDate":     time.Parse,
		"toDate": func(layout, text string) time.Time {
			date, _ := time.Parse(layout, text)
			return date
		},
		"durationRound": func(duration any) string {
			if date, ok := duration.(time.Time); ok {
				duration = int64(clock.Sub(date))
			}
			return sprigFuncs()["durationRound"].(func(any) string)(duration)
		},
	}
}

// asTime follows sprig, for which whatever is no date means now.
func asTime(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case int64:
		return time.Unix(date, 0)
	case int:
		return time.Unix(int64(date), 0)
	default:
		return clock
	}
}
