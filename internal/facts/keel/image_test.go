package keel

import "testing"

func TestTags(t *testing.T) {
	for tag, want := range map[string]Tag{
		"latest":            {Latest: true, Floating: true},
		"alpine":            {Floating: true},
		"3":                 {Version: true, Numbers: 1, Major: "3", Minor: "0", Digits: 1, Floating: true},
		"13.1-alpine":       {Version: true, Numbers: 2, Major: "13", Minor: "1", Digits: 2, Floating: true},
		"v1.2.3-rc.1":       {Version: true, Numbers: 3, Major: "1", Minor: "2", Digits: 1},
		"20260301":          {Version: true, Numbers: 1, Major: "20260301", Minor: "0", Digits: 8},
		"9.3.1.2":           {},
		"main-9f2c41":       {Floating: true},
		"main_9f2c41d":      {HashFirst: true},
		"main-0042-9f2c41d": {},
	} {
		want.Text = tag
		if got := (image{tag: tag}).describeTag(); got != want {
			t.Errorf("%s: got %+v, want %+v", tag, got, want)
		}
	}
}

// FuzzImage holds that keel.floating accepts every tagged image that is pasted into it.
func FuzzImage(f *testing.F) {
	for _, seed := range []string{"nginx", "docker.io/library/nginx:1", "host:5000/a/b:v1.2", "a@sha256:0f", ":", "a:@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, ok := parseImage(text)
		if ok && parsed.describeTag().Floating && text[len(text)-1] != '@' && !newAcceptedImages([]string{text}).has(parsed) {
			t.Errorf("%q does not accept itself", text)
		}
	})
}
