package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

const (
	maxLinkTarget = 4096
	// maxTrailer is how much may follow a tar file's end. It is read so that a checksum there is seen.
	maxTrailer = 16 << 20
)

// decompress hands read the plain form of data, whose first bytes are magic.
func decompress(ctx context.Context, magic string, data io.Reader, read func(io.Reader) error) error {
	switch {
	case strings.HasPrefix(magic, "\x1f\x8b"):
		plain, err := gzip.NewReader(data)
		if err != nil {
			return err
		}
		return read(plain)
	case strings.HasPrefix(magic, "BZh"):
		return read(bzip2.NewReader(data))
	case magic == "\xfd7zXZ\x00":
		return through(ctx, "xz", data, read)
	case strings.HasPrefix(magic, "\x28\xb5\x2f\xfd"):
		return through(ctx, "zstd", data, read)
	}
	return read(data)
}

// through decompresses with a program, for the formats that Go's library lacks.
func through(ctx context.Context, program string, data io.Reader, read func(io.Reader) error) error {
	found := proc.Which(ctx, program)
	if found == "" {
		return fmt.Errorf("it needs the program '%s', which is not installed: %w", program, exec.ErrNotFound)
	}
	var complaint strings.Builder
	command := exec.CommandContext(ctx, found, "--decompress", "--stdout")
	command.Stdin, command.Stderr = data, &complaint
	plain, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	err = read(plain)
	_ = plain.Close() // stops a program that has more to say
	if failure := command.Wait(); failure != nil && (err == nil || complaint.Len() > 0) {
		return errors.Join(err, fmt.Errorf("%s: %w: %s", program, failure, strings.TrimSpace(complaint.String())))
	}
	return err
}

func eachInTar(plain io.Reader, visit visitor) error {
	reader := tar.NewReader(plain)
	open := func() (io.ReadCloser, error) { return io.NopCloser(reader), nil }
	for first := true; ; first = false {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			padding, err := io.Copy(io.Discard, io.LimitReader(plain, maxTrailer))
			if first && padding == 0 && err == nil {
				return errors.New("it is empty")
			}
			return err
		case err != nil && first:
			return fmt.Errorf("it is not a zip file, nor a tar file that is plain or packed by gzip, bzip2, xz or zstd: %w", err)
		case err != nil:
			return fmt.Errorf("it is damaged or cut short: %w", err)
		}
		m := Member{Name: header.Name, Kind: files.File, Mode: header.FileInfo().Mode(), Size: header.Size, Modified: header.ModTime, Owner: header}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			m = Member{} // has no name, so only counts towards the limits
		case tar.TypeDir:
			m.Kind = files.Dir
		case tar.TypeSymlink:
			m.Kind, m.Target = files.Link, header.Linkname
		case tar.TypeLink:
			m.SameAs = header.Linkname
		case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
			m.Kind = files.Special
		}
		if err := visit(m, open); err != nil {
			return err
		}
	}
}

func eachInZip(data *io.SectionReader, visit visitor) error {
	const encrypted, madeOnUnix = 1, 3
	reader, err := zip.NewReader(data, data.Size())
	if err != nil {
		return fmt.Errorf("it is damaged or cut short: %w", err)
	}
	for _, file := range reader.File {
		if file.Flags&encrypted != 0 {
			return errors.New("it is encrypted, which is not supported")
		}
		// The zip package refuses a member that turns out longer than this Size.
		m := Member{Name: file.Name, Kind: files.File, Mode: file.Mode(), Size: int64(file.UncompressedSize64), Modified: file.Modified}
		if m.Mode.IsDir() {
			m.Kind = files.Dir
		} else if m.Mode&fs.ModeSymlink != 0 {
			m.Kind = files.Link
			if m.Target, err = linkTarget(file); err != nil {
				return err
			}
		}
		if file.CreatorVersion>>8 != madeOnUnix {
			m.Mode = 0
		}
		if err := visit(m, file.Open); err != nil {
			return err
		}
	}
	return nil
}

func linkTarget(file *zip.File) (string, error) {
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
	return string(target), err
}
